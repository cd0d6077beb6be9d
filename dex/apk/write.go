package apk

import (
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"strings"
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
	header.UncompressedSize64, header.CompressedSize64 = uint64(len(data)), sizeOf(pieces)
	readers := make([]io.Reader, len(pieces))
	for i, piece := range pieces {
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
