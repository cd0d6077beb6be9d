package apk

import (
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
)

// Write writes the archive with the entries named in changes replaced. New DEX
// files must keep the ids and class order of the old, which profiles refer to.
//
// Entries keep their order, names, times, comments and compression methods.
// Stored ones are aligned to 4 bytes, and stored libraries to 16 KiB. Baseline
// profiles are updated and signatures are dropped, so the result is unsigned.
// With no changes, though, it is an exact copy.
//
// The bytes do not depend on workers; zero means one for each core.
func (a *Archive) Write(w io.Writer, changes map[string][]byte, workers int) error {
	if len(changes) == 0 {
		_, err := io.CopyN(w, io.NewSectionReader(a.source, 0, a.size), a.size)
		return err
	}
	changes, err := a.withConsequences(changes)
	if err != nil {
		return err
	}
	packed, err := a.pack(changes, workers)
	if err != nil {
		return err
	}
	out := newZipWriter(w)
	for i := range a.entries {
		e := &a.entries[i]
		if a.isStale(e.Name) {
			continue
		}
		if data, changed := changes[e.Name]; changed {
			err = e.replace(out, data, packed[e.Name])
		} else {
			err = e.copy(out)
		}
		if err != nil {
			return err
		}
	}
	return out.finish(a.comment)
}

// withConsequences returns changes together with those that follow from them.
func (a *Archive) withConsequences(changes map[string][]byte) (map[string][]byte, error) {
	if err := a.checkTransparency(); err != nil {
		return nil, err
	}
	profiles, err := a.profiles()
	if err != nil {
		return nil, err
	}
	all, crcs := maps.Clone(changes), checksums(changes)
	for _, p := range profiles {
		if _, replaced := changes[p.entry]; replaced {
			continue
		}
		if data := p.update(a.Code, crcs); data != nil {
			all[p.entry] = data
		}
	}
	return all, a.unsignManifest(all)
}

func checksums(files map[string][]byte) map[string]uint32 {
	crcs := make(map[string]uint32, len(files))
	for name, data := range files {
		crcs[name] = crc32.ChecksumIEEE(data)
	}
	return crcs
}

func (e *Entry) copy(out *zipWriter) error {
	raw, err := e.file.OpenRaw()
	if err != nil {
		return fmt.Errorf("entry %q: damaged header: %w", e.Name, err)
	}
	return out.add(&e.file.FileHeader, e.alignment(), raw)
}

// replace writes the entry with new data, given also as the pieces of its packed form.
func (e *Entry) replace(out *zipWriter, data []byte, pieces [][]byte) error {
	header := e.file.FileHeader
	header.CRC32 = crc32.ChecksumIEEE(data)
	header.UncompressedSize64, header.CompressedSize64 = uint64(len(data)), 0
	readers := make([]io.Reader, len(pieces))
	for i, piece := range pieces {
		header.CompressedSize64 += uint64(len(piece))
		readers[i] = bytes.NewReader(piece)
	}
	return out.add(&header, e.alignment(), io.MultiReader(readers...))
}

// alignment is what Android needs of the entry's offset to map it in place.
func (e *Entry) alignment() uint64 {
	switch {
	case e.file.Method != zip.Store:
		return 1
	case strings.HasSuffix(e.Name, ".so"):
		return 16 << 10
	}
	return 4
}

const (
	// deflateLevel is the cheapest at which DEX comes out smaller than the
	// Android Gradle plugin leaves it.
	deflateLevel = 5
	// pieceSize is the unit of parallel work. It is fixed so that the output is too.
	pieceSize = 256 << 10
	// windowSize is how far back deflate can refer.
	windowSize = 32 << 10
)

// pack compresses each change as its entry was. The pieces under a name join
// up to one stream.
func (a *Archive) pack(changes map[string][]byte, workers int) (map[string][][]byte, error) {
	type job struct {
		name  string
		piece int
	}
	var jobs []job
	packed := make(map[string][][]byte, len(changes))
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		switch e := a.byName[name]; {
		case e == nil:
			return nil, fmt.Errorf("there is no entry %q to replace", name)
		case e.file.Method == zip.Store:
			packed[name] = [][]byte{changes[name]}
		case e.file.Method == zip.Deflate:
			packed[name] = make([][]byte, max(1, (len(changes[name])+pieceSize-1)/pieceSize))
			for piece := range packed[name] {
				jobs = append(jobs, job{name, piece})
			}
		default:
			return nil, fmt.Errorf("entry %q: %w", name, errMethod(e.file.Method))
		}
	}
	return packed, inParallel(len(jobs), workers, func(i int) (err error) {
		name, piece := jobs[i].name, jobs[i].piece
		packed[name][piece], err = deflatePiece(changes[name], piece*pieceSize)
		return err
	})
}

type deflater struct {
	stream *flate.Writer
	packed bytes.Buffer
}

var deflaters = sync.Pool{New: func() any {
	stream, _ := flate.NewWriter(nil, deflateLevel) // fails only for an unknown level
	return &deflater{stream: stream}
}}

// deflatePiece compresses the piece of data at start. It may refer to what came
// before, and ends on a byte boundary, so that the next can be appended.
func deflatePiece(data []byte, start int) ([]byte, error) {
	d := deflaters.Get().(*deflater)
	defer deflaters.Put(d)
	d.packed.Reset()
	d.stream.ResetDict(&d.packed, data[max(0, start-windowSize):start])
	end := min(start+pieceSize, len(data))
	if _, err := d.stream.Write(data[start:end]); err != nil {
		return nil, err
	}
	finish := d.stream.Flush
	if end == len(data) {
		finish = d.stream.Close
	}
	err := finish()
	return bytes.Clone(d.packed.Bytes()), err
}
