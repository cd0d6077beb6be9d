package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneRuntime fits Go's runtime to one short run over an input of some size, on
// at most some cores; 0 means all.
func tuneRuntime(cores int, size int64) {
	if cores > 0 && cores < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(cores)
	}
	// Nearly all that a run allocates lives until its end.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	if size >= 1<<20 && runtime.GOMAXPROCS(0) > 1 {
		go mapHeap(min(6*size, 32<<20))
	}
}

// mapHeap takes the page faults for a heap of some size, while the input is
// being inflated and a core is idle.
func mapHeap(size int64) {
	const chunk = 4 << 20
	var heap [][]byte
	for ; size > 0; size -= chunk {
		pages := make([]byte, chunk)
		for i := 0; i < chunk; i += os.Getpagesize() {
			pages[i] = 1
		}
		heap = append(heap, pages)
	}
	runtime.KeepAlive(heap)
	runtime.GC() // frees it for the work to come
}
