package apk

// The writer of archive/zip cannot pad a local header apart from the central
// one, nor copy the deflated directories that the jar tool makes.

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

const (
	localMagic      = "PK\x03\x04"
	descriptorMagic = "PK\x07\x08"
	centralMagic    = "PK\x01\x02"
	end64Magic      = "PK\x06\x06"
	locator64Magic  = "PK\x06\x07"
	endMagic        = "PK\x05\x06"

	localSize = 30
	endSize   = 22

	flagEncrypted  = 1 << 0
	flagDescriptor = 1 << 3 // the CRC and sizes follow the data

	extraZip64     = 0x0001
	extraAlignment = 0xd935 // Android's: the alignment, then padding; apksigner honours it

	versionZip64 = 45
	// A field that holds its largest value is to be found in a ZIP64 record.
	max16 = math.MaxUint16
	max32 = math.MaxUint32
)

var le = binary.LittleEndian

// A zipWriter writes entries that are already compressed. It uses ZIP64 where
// a size, offset or count needs it.
type zipWriter struct {
	out       *bufio.Writer
	offset    uint64
	count     uint64
	directory []byte
	scratch   []byte
}

func newZipWriter(w io.Writer) *zipWriter {
	// Hiding ReadFrom keeps small entries from bypassing the buffer.
	return &zipWriter{out: bufio.NewWriterSize(struct{ io.Writer }{w}, 256<<10)}
}

func (z *zipWriter) write(data []byte) error {
	z.offset += uint64(len(data))
	_, err := z.out.Write(data)
	return err
}

// add writes an entry whose packed data starts at a multiple of alignment.
func (z *zipWriter) add(h *zip.FileHeader, alignment uint64, packed io.Reader) error {
	local, central := z.localExtra(h, alignment), z.centralExtra(h)
	if max(len(local), len(central)) > max16 {
		return fmt.Errorf("entry %q: its extra fields leave no room for alignment", h.Name)
	}
	z.appendCentral(h, central)
	if err := z.write(z.localHeader(h, local)); err != nil {
		return err
	}
	n, err := z.out.ReadFrom(packed)
	if err != nil {
		return err
	}
	if uint64(n) != h.CompressedSize64 {
		return fmt.Errorf("entry %q runs past the end of the archive", h.Name)
	}
	z.offset += h.CompressedSize64
	z.count++
	if h.Flags&flagDescriptor != 0 {
		return z.write(z.descriptor(h))
	}
	return nil
}

func isHuge(h *zip.FileHeader) bool { return max(h.CompressedSize64, h.UncompressedSize64) >= max32 }

// appendKeptExtra appends an entry's extra fields, less those that describe its
// old place. Padding by the first zipalign reads as fields with id zero.
func appendKeptExtra(b, extra []byte) []byte {
	for len(extra) >= 4 {
		id, size := le.Uint16(extra), 4+int(le.Uint16(extra[2:]))
		if size > len(extra) {
			break
		}
		if id != 0 && id != extraZip64 && id != extraAlignment {
			b = append(b, extra[:size]...)
		}
		extra = extra[size:]
	}
	return b
}

func appendZip64(b []byte, values ...uint64) []byte {
	b = append16(b, extraZip64, uint16(8*len(values)))
	for _, v := range values {
		b = le.AppendUint64(b, v)
	}
	return b
}

func (z *zipWriter) localExtra(h *zip.FileHeader, alignment uint64) []byte {
	extra := appendKeptExtra(nil, h.Extra)
	if isHuge(h) {
		extra = appendZip64(extra, h.UncompressedSize64, h.CompressedSize64)
	}
	start := z.offset + uint64(localSize+len(h.Name)+len(extra))
	// apksigner assumes four bytes unless told more, even of an entry that happens to be aligned.
	if start%alignment != 0 || alignment > 4 {
		padding := -(start + 6) % alignment
		extra = append16(extra, extraAlignment, uint16(2+padding), uint16(alignment))
		extra = append(extra, make([]byte, padding)...)
	}
	return extra
}

func (z *zipWriter) centralExtra(h *zip.FileHeader) []byte {
	var wide []uint64
	if isHuge(h) {
		wide = append(wide, h.UncompressedSize64, h.CompressedSize64)
	}
	if z.offset >= max32 {
		wide = append(wide, z.offset)
	}
	extra := appendKeptExtra(nil, h.Extra)
	if wide != nil {
		extra = appendZip64(extra, wide...)
	}
	return extra
}

// appendCommon appends the fields that both of an entry's headers have.
func (z *zipWriter) appendCommon(b []byte, h *zip.FileHeader, extra []byte) []byte {
	version, packed, size := h.ReaderVersion, uint32(h.CompressedSize64), uint32(h.UncompressedSize64)
	if isHuge(h) {
		packed, size = max32, max32
	}
	if isHuge(h) || z.offset >= max32 {
		version = max(version, versionZip64)
	}
	//lint:ignore SA1019 The MS-DOS fields are the ones to copy.
	b = append16(b, version, h.Flags, h.Method, h.ModifiedTime, h.ModifiedDate)
	b = append32(b, h.CRC32, packed, size)
	return append16(b, uint16(len(h.Name)), uint16(len(extra)))
}

// localHeader states the sizes even if a descriptor repeats them, since a
// streaming reader has no other way to find the end of a stored entry.
func (z *zipWriter) localHeader(h *zip.FileHeader, extra []byte) []byte {
	b := z.appendCommon(append(z.scratch[:0], localMagic...), h, extra)
	z.scratch = append(append(b, h.Name...), extra...)
	return z.scratch
}

func (z *zipWriter) descriptor(h *zip.FileHeader) []byte {
	b := append32(append(z.scratch[:0], descriptorMagic...), h.CRC32)
	if isHuge(h) {
		return le.AppendUint64(le.AppendUint64(b, h.CompressedSize64), h.UncompressedSize64)
	}
	return append32(b, uint32(h.CompressedSize64), uint32(h.UncompressedSize64))
}

func (z *zipWriter) appendCentral(h *zip.FileHeader, extra []byte) {
	b := append16(append(z.directory, centralMagic...), h.CreatorVersion)
	b = z.appendCommon(b, h, extra)
	b = append16(b, uint16(len(h.Comment)), 0, 0) // disk, internal attributes
	b = append32(b, h.ExternalAttrs, uint32(min(z.offset, max32)))
	z.directory = append(append(append(b, h.Name...), extra...), h.Comment...)
}

// finish writes the central directory and the end records.
func (z *zipWriter) finish(comment string) error {
	b, size := z.directory, uint64(len(z.directory))
	if z.count >= max16 || size >= max32 || z.offset >= max32 {
		b = le.AppendUint64(append(b, end64Magic...), 44) // the size of the rest of this record
		b = append32(append16(b, versionZip64, versionZip64), 0, 0)
		for _, v := range []uint64{z.count, z.count, size, z.offset} {
			b = le.AppendUint64(b, v)
		}
		b = append32(append(b, locator64Magic...), 0)
		b = append32(le.AppendUint64(b, z.offset+size), 1)
	}
	count := uint16(min(z.count, max16))
	b = append16(append(b, endMagic...), 0, 0, count, count)
	b = append32(b, uint32(min(size, max32)), uint32(min(z.offset, max32)))
	b = append(append16(b, uint16(len(comment))), comment...)
	if err := z.write(b); err != nil {
		return err
	}
	return z.out.Flush()
}

func append16(b []byte, values ...uint16) []byte {
	for _, v := range values {
		b = le.AppendUint16(b, v)
	}
	return b
}

func append32(b []byte, values ...uint32) []byte {
	for _, v := range values {
		b = le.AppendUint32(b, v)
	}
	return b
}
