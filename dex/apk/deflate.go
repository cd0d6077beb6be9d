package apk

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
)

const (
	// pieceSize is the unit of parallel work. It is fixed so that the output is too.
	pieceSize = 512 << 10
	// windowSize is how far back deflate can refer.
	windowSize = 32 << 10
)

// An effort is a way of deflating.
type effort struct {
	level     int
	blockSize int
	deflaters sync.Pool
}

// The first effort beats a debug build's stream. The second is for entries that
// come out larger than they went in: short blocks suit the varied sections of DEX.
var efforts = [...]effort{{level: 5, blockSize: pieceSize}, {level: 7, blockSize: 16 << 10}}

// pack compresses each change as its entry was. The pieces under a name join
// up to one stream.
func (a *Archive) pack(changes map[string][]byte, workers int) (map[string][][]byte, error) {
	packed := make(map[string][][]byte, len(changes))
	var names []string
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		switch e := a.byName[name]; {
		case e == nil:
			return nil, fmt.Errorf("there is no entry %q to replace", name)
		case e.file.Method == zip.Store:
			packed[name] = [][]byte{changes[name]}
		case e.file.Method == zip.Deflate:
			packed[name], names = make([][]byte, max(1, (len(changes[name])+pieceSize-1)/pieceSize)), append(names, name)
		default:
			return nil, fmt.Errorf("entry %q: %w", name, errMethod(e.file.Method))
		}
	}
	for i := range efforts {
		if err := efforts[i].deflate(names, changes, packed, workers); err != nil {
			return nil, err
		}
		names = slices.DeleteFunc(names, func(name string) bool { return sizeOf(packed[name]) <= a.byName[name].file.CompressedSize64 })
	}
	return packed, nil
}

func sizeOf(pieces [][]byte) (size uint64) {
	for _, piece := range pieces {
		size += uint64(len(piece))
	}
	return size
}

func (e *effort) deflate(names []string, changes map[string][]byte, packed map[string][][]byte, workers int) error {
	type job struct {
		name  string
		piece int
	}
	var jobs []job
	for _, name := range names {
		for piece := range packed[name] {
			jobs = append(jobs, job{name, piece})
		}
	}
	return inParallel(len(jobs), workers, func(i int) (err error) {
		name, piece := jobs[i].name, jobs[i].piece
		packed[name][piece], err = e.deflatePiece(changes[name], piece*pieceSize)
		return err
	})
}

type deflater struct {
	stream *flate.Writer
	packed bytes.Buffer
}

// deflatePiece compresses the piece of data at start. It may refer to what came
// before, and ends on a byte boundary, so that the next can be appended.
func (e *effort) deflatePiece(data []byte, start int) ([]byte, error) {
	d, ok := e.deflaters.Get().(*deflater)
	if !ok {
		d = new(deflater)
		d.stream, _ = flate.NewWriter(nil, e.level) // fails only for an unknown level
	}
	defer e.deflaters.Put(d)
	d.packed.Reset()
	d.stream.ResetDict(&d.packed, data[max(0, start-windowSize):start])
	end := min(start+pieceSize, len(data))
	for block := range slices.Chunk(data[start:end], e.blockSize) {
		if _, err := d.stream.Write(block); err != nil {
			return nil, err
		}
		if err := d.stream.Flush(); err != nil {
			return nil, err
		}
	}
	var err error
	if end == len(data) {
		err = d.stream.Close()
	}
	return bytes.Clone(d.packed.Bytes()), err
}
