package dex

// The first code unit of each kind of payload.
const (
	packedSwitchIdent = 0x0100
	sparseSwitchIdent = 0x0200
	arrayDataIdent    = 0x0300
)

// PayloadSize returns the length in units of the switch or array payload at pc:
// 0 if there is none, and -1 if it is truncated.
func (u Units) PayloadSize(pc int) int {
	if uint(pc) >= uint(u.Len()) || Opcode(u[2*pc]) != Nop {
		return 0
	}
	room := int64(u.Len() - pc)
	size := room + 1
	switch u.At(pc) {
	default:
		return 0
	case packedSwitchIdent:
		if room >= 2 {
			size = 4 + 2*int64(u.At(pc+1))
		}
	case sparseSwitchIdent:
		if room >= 2 {
			size = 2 + 4*int64(u.At(pc+1))
		}
	case arrayDataIdent:
		if room >= 4 {
			size = 4 + (int64(u.At(pc+1))*int64(uint32(u.int32At(pc+2)))+1)/2
		}
	}
	if size > room {
		return -1
	}
	return int(size)
}

// payload returns the whole payload at pc, or nil.
func (u Units) payload(pc int) Units {
	if size := u.PayloadSize(pc); size > 0 {
		return u[2*pc : 2*(pc+size) : 2*(pc+size)]
	}
	return nil
}

// A Switch is a view of a switch payload.
type Switch struct {
	Packed bool // the keys are consecutive
	raw    Units
}

// Switch returns the switch payload at pc, if a whole one is there.
func (u Units) Switch(pc int) (Switch, bool) {
	raw := u.payload(pc)
	if raw == nil || raw.At(0) == arrayDataIdent {
		return Switch{}, false
	}
	return Switch{Packed: raw.At(0) == packedSwitchIdent, raw: raw}, true
}

// Len returns the number of cases.
func (s Switch) Len() int {
	if s.raw == nil {
		return 0
	}
	return int(s.raw.At(1))
}

// At returns a case's key, and its target relative to the switch instruction.
func (s Switch) At(i int) (key, offset int32) {
	if s.Packed {
		return s.raw.int32At(2) + int32(i), s.raw.int32At(4 + 2*i)
	}
	return s.raw.int32At(2 + 2*i), s.raw.int32At(2 + 2*(s.Len()+i))
}

// AppendSwitch encodes a switch payload, which the caller must place at an even
// pc. Keys ascend; of a packed switch's keys, only the first is read.
func (u Units) AppendSwitch(packed bool, keys, offsets []int32) Units {
	ident := uint16(sparseSwitchIdent)
	if packed {
		var first [1]int32
		copy(first[:], keys)
		ident, keys = packedSwitchIdent, first[:]
	}
	u = le.AppendUint16(u, ident)
	u = le.AppendUint16(u, uint16(len(offsets)))
	for _, key := range keys {
		u = le.AppendUint32(u, uint32(key))
	}
	for _, offset := range offsets {
		u = le.AppendUint32(u, uint32(offset))
	}
	return u
}

// ArrayData is a view of the payload of a fill-array-data instruction.
type ArrayData struct {
	Width int   // bytes per element: 1, 2, 4 or 8
	Count int   // number of elements
	Raw   Units // the whole payload
}

// ArrayData returns the array payload at pc, if a whole one with the element
// width of a primitive type is there.
func (u Units) ArrayData(pc int) (ArrayData, bool) {
	if raw := u.payload(pc); raw != nil && raw.At(0) == arrayDataIdent {
		switch width := int(raw.At(1)); width {
		case 1, 2, 4, 8:
			return ArrayData{Width: width, Count: int(raw.int32At(2)), Raw: raw}, true
		}
	}
	return ArrayData{}, false
}

// At returns an element, sign-extended.
func (a ArrayData) At(i int) int64 {
	b := a.Raw[8+i*a.Width:]
	switch a.Width {
	case 1:
		return int64(int8(b[0]))
	case 2:
		return int64(int16(le.Uint16(b)))
	case 4:
		return int64(int32(le.Uint32(b)))
	}
	return int64(le.Uint64(b))
}
