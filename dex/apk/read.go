package apk

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"
)

// An Entry is one file in an archive.
type Entry struct {
	Name   string // the full name, which is also its key in the changes given to Write
	Module string // the bundle's module that loads it; empty outside bundles

	file *zip.File
}

// Read returns the entry's contents in a new slice, checked against their CRC-32.
func (e *Entry) Read() ([]byte, error) { return e.read(MaxEntrySize) }

func (e *Entry) read(limit uint64) ([]byte, error) {
	if err := e.checkSize(limit); err != nil {
		return nil, err
	}
	data := make([]byte, e.file.UncompressedSize64)
	if err := e.inflate(data); err != nil {
		return nil, fmt.Errorf("entry %q: %w", e.Name, err)
	}
	return data, nil
}

// maxDeflateRatio is the most that deflate can expand: 258 bytes from two bits.
const maxDeflateRatio = 1032

// checkSize vouches for the entry's stated size before that much is allocated.
func (e *Entry) checkSize(limit uint64) error {
	size, packed := e.file.UncompressedSize64, e.file.CompressedSize64
	if size > limit {
		return fmt.Errorf("entry %q holds %d bytes; the limit is %d MiB", e.Name, size, limit>>20)
	}
	if size > packed*maxDeflateRatio && e.file.Method == zip.Deflate || size != packed && e.file.Method == zip.Store {
		return fmt.Errorf("entry %q is damaged: %d bytes cannot unpack to %d", e.Name, packed, size)
	}
	return nil
}

func checkSizes(entries []*Entry) error {
	var total uint64
	for _, e := range entries {
		if err := e.checkSize(MaxEntrySize); err != nil {
			return err
		}
		total += e.file.UncompressedSize64
	}
	if total > MaxTotalSize {
		return fmt.Errorf("the archive's code unpacks to %d bytes; the limit is %d MiB", total, MaxTotalSize>>20)
	}
	return nil
}

// An inflater is costly to make next to a small class file, so they are pooled.
type inflater struct {
	packed *bufio.Reader
	stream io.ReadCloser
}

var inflaters = sync.Pool{New: func() any {
	packed := bufio.NewReaderSize(nil, 64<<10)
	return &inflater{packed, flate.NewReader(packed)}
}}

// inflate fills data, which has the entry's stated size.
func (e *Entry) inflate(data []byte) error {
	r, err := e.file.OpenRaw()
	if err != nil {
		return fmt.Errorf("damaged header: %w", err)
	}
	switch e.file.Method {
	case zip.Store:
	case zip.Deflate:
		in := inflaters.Get().(*inflater)
		defer inflaters.Put(in)
		in.packed.Reset(r)
		if err := in.stream.(flate.Resetter).Reset(in.packed, nil); err != nil {
			return err
		}
		r = in.stream
	default:
		return errMethod(e.file.Method)
	}
	if err := readExactly(r, data); err != nil {
		return fmt.Errorf("damaged data: %w", err)
	}
	if crc32.ChecksumIEEE(data) != e.file.CRC32 {
		return errors.New("damaged data: the CRC-32 does not match")
	}
	return nil
}

func errMethod(method uint16) error {
	return fmt.Errorf("compression method %d is not one that Android reads", method)
}

// readExactly fills data from a stream that must end there.
func readExactly(r io.Reader, data []byte) error {
	if _, err := io.ReadFull(r, data); err != nil {
		return err
	}
	var extra [1]byte
	switch _, err := io.ReadFull(r, extra[:]); err {
	case io.EOF:
		return nil
	case nil:
		return errors.New("longer than its stated size")
	default:
		return err
	}
}

// ClassFiles returns the archive's Java class files. Each is named for its class,
// so a caller that needs few of them can read just those.
func (a *Archive) ClassFiles() []*Entry { return a.filter(isClassFile) }

// isClassFile leaves out what Android never loads: module descriptors, and the
// variants that a multi-release JAR keeps under META-INF.
func isClassFile(name string) bool {
	return strings.HasSuffix(name, ".class") && name != "module-info.class" && !strings.HasPrefix(name, "META-INF/")
}

// inParallel calls do for 0 to n-1, stopping at an error. With no worker count
// it uses every core.
func inParallel(n, workers int, do func(i int) error) error {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	var next atomic.Int64
	var group errgroup.Group
	for range min(n, workers) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
				if err := do(int(i)); err != nil {
					next.Store(int64(n))
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
