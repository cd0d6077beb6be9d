package dex

import (
	"cmp"
	"slices"
)

// A kind is a type of section. A file has at most one section of each.
type kind uint8

const (
	header kind = iota
	stringIDs
	typeIDs
	protoIDs
	fieldIDs
	methodIDs
	classDefs
	callSiteIDs
	methodHandles
	mapList // the first kind that belongs to the data area
	typeLists
	annotationSetLists
	annotationSets
	classData
	codeItems
	stringData
	debugInfo
	annotations
	encodedArrays
	annotationDirs
	hiddenAPI
	numKinds
)

// Sizes of items, and offsets within a class_def_item.
const (
	typeIDSize   = 4
	protoIDSize  = 12
	memberIDSize = 8
	classDefSize = 32
	mapEntrySize = 12

	classInterfacesField  = 12
	classSourceFileField  = 16
	classAnnotationsField = 20
	classDataField        = 24
	classValuesField      = 28
)

var kinds = [numKinds]struct {
	name    string
	code    uint16 // in the map list
	minSize uint32 // of an item
	aligned bool   // to four bytes
	private bool   // rewritten for one file, so the parts of a container cannot share it
}{
	header:             {"header", 0x0000, plainHeaderSize, true, true},
	stringIDs:          {"string id", 0x0001, 4, true, false},
	typeIDs:            {"type id", 0x0002, typeIDSize, true, false},
	protoIDs:           {"prototype id", 0x0003, protoIDSize, true, false},
	fieldIDs:           {"field id", 0x0004, memberIDSize, true, false},
	methodIDs:          {"method id", 0x0005, memberIDSize, true, false},
	classDefs:          {"class definition", 0x0006, classDefSize, true, true},
	callSiteIDs:        {"call site id", 0x0007, 4, true, false},
	methodHandles:      {"method handle", 0x0008, 8, true, false},
	mapList:            {"map", 0x1000, 4, true, true},
	typeLists:          {"type list", 0x1001, 4, true, false},
	annotationSetLists: {"annotation set list", 0x1002, 4, true, false},
	annotationSets:     {"annotation set", 0x1003, 4, true, false},
	classData:          {"class data", 0x2000, 4, false, true},
	codeItems:          {"code", 0x2001, codeHeaderSize, true, true},
	stringData:         {"string data", 0x2002, 2, false, false},
	debugInfo:          {"debug info", 0x2003, 3, false, true},
	annotations:        {"annotation", 0x2004, 3, false, false},
	encodedArrays:      {"encoded array", 0x2005, 1, false, false},
	annotationDirs:     {"annotation directory", 0x2006, 16, true, false},
	hiddenAPI:          {"hidden API", 0xf000, 4, true, false},
}

func (k kind) String() string { return kinds[k].name }

func kindOf(code uint16) (kind, bool) {
	for k := range numKinds {
		if kinds[k].code == code {
			return k, true
		}
	}
	return 0, false
}

// A section is an entry of a file's map. It runs up to the next section, so it
// includes any padding. An absent section is zero.
type section struct {
	span
	count uint32
	block int // index in Image.blocks
}

// holds reports whether the section has size bytes at off.
func (s *section) holds(off, size uint32) bool {
	return off >= s.off && off <= s.end && size <= s.end-off
}

// cursor returns a cursor at off that stops at the end of a section.
func (f *File) cursor(k kind, off uint32) cursor {
	return cursor{data: f.data[:f.sections[k].end], pos: off}
}

// A block is the bytes of a section. The parts of a container may share one.
type block struct {
	span
	kind kind
	file int // index in Image.Files of a file that lists it
}

// readMap fills in the offset and count of each section.
func (f *File) readMap(imageSize uint32) error {
	off := f.u32(f.start + mapOffField)
	if off < f.start || off > f.end-4 {
		return errorAt(f.start+mapOffField, "the map is outside the file")
	}
	n := f.u32(off)
	if n > (f.end-off-4)/mapEntrySize {
		return errorAt(off, "a map of %d entries does not fit the file", n)
	}
	for i := range n {
		at := off + 4 + i*mapEntrySize
		code, count, start := le.Uint16(f.data[at:]), f.u32(at+4), f.u32(at+8)
		k, known := kindOf(code)
		switch {
		case !known:
			return errorAt(at, "unknown section type %#x", code)
		case count == 0:
			continue
		case f.sections[k].count != 0:
			return errorAt(at, "the map lists the %v section twice", k)
		case start < f.start || start >= imageSize || kinds[k].private && start >= f.end:
			return errorAt(at, "the %v section is outside the file", k)
		case kinds[k].aligned && start%4 != 0 && k != hiddenAPI: // smali has misaligned it; writing repairs that
			return errorAt(at, "the %v section is misaligned", k)
		}
		f.sections[k] = section{span: span{off: start}, count: count}
	}
	return f.checkMapAgainstHeader(off)
}

func (f *File) checkMapAgainstHeader(mapOff uint32) error {
	if h, m := f.sections[header], f.sections[mapList]; h.count != 1 || h.off != f.start || m.count != 1 || m.off != mapOff {
		return errorAt(mapOff, "the map does not list the header and itself")
	}
	for k := stringIDs; k <= classDefs; k++ {
		at, s := f.start+idTableField(k), f.sections[k]
		if count := f.u32(at); count != s.count || count != 0 && f.u32(at+4) != s.off {
			return errorAt(at, "the header has %d %v items at %#x, but the map has %d at %#x", count, k, f.u32(at+4), s.count, s.off)
		}
	}
	return nil
}

// idTableField returns where the header has the count and offset of a table.
func idTableField(k kind) uint32 { return idTablesField + 8*uint32(k-stringIDs) }

// divide cuts the image into blocks, which tells each section where it ends.
func (im *Image) divide() error {
	var listed []block
	for i, f := range im.Files {
		if err := f.readMap(im.size); err != nil {
			return err
		}
		for k := range numKinds {
			if s := f.sections[k]; s.count != 0 {
				listed = append(listed, block{span: s.span, kind: k, file: i})
			}
		}
	}
	slices.SortStableFunc(listed, func(a, b block) int { return cmp.Compare(a.off, b.off) })
	im.blocks = make([]block, 0, len(listed))
	for _, b := range listed {
		if last := len(im.blocks) - 1; last < 0 || im.blocks[last].off != b.off {
			if last >= 0 {
				im.blocks[last].end = b.off
			}
			b.end = im.size
			im.blocks = append(im.blocks, b)
		} else if other := im.blocks[last].kind; other != b.kind {
			return errorAt(b.off, "the %v and %v sections overlap", other, b.kind)
		}
		im.Files[b.file].sections[b.kind].block = len(im.blocks) - 1
	}
	for _, f := range im.Files {
		if err := f.boundSections(im.blocks); err != nil {
			return err
		}
	}
	return nil
}

// boundSections sets the end of each section, and refuses counts that cannot fit.
func (f *File) boundSections(blocks []block) error {
	for k := range numKinds {
		if s := &f.sections[k]; s.count != 0 {
			s.end = blocks[s.block].end
			if s.count > s.size()/kinds[k].minSize {
				return errorAt(s.off, "%d %v items do not fit their section of %d bytes", s.count, k, s.size())
			}
		}
	}
	if f.sections[header].size() < f.headerSize() || f.sections[mapList].size() < f.mapSize() {
		return errorAt(f.sections[mapList].off, "a section overlaps the header or the map")
	}
	return nil
}

func (f *File) mapSize() uint32 { return 4 + mapEntrySize*f.u32(f.sections[mapList].off) }
