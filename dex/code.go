package dex

import (
	"cmp"
	"math"
	"slices"
)

// The layout of a code_item.
const (
	codeTriesField = 6
	codeDebugField = 8
	codeUnitsField = 12
	codeHeaderSize = 16
	trySize        = 8
)

// Code is the body of a method. A Code holds scratch memory, so even Append must
// not be called on one from two goroutines at once.
type Code struct {
	Registers, Ins, Outs uint16
	DebugOff             uint32  // for [File.ReadDebug]; 0 if there is no debug item
	Insns                Units   // after ReadCode, aliases the input
	Tries                []Try   // ascending and disjoint
	Catches              []Catch // the handler lists, end to end
	Size                 int     // encoded bytes, set by ReadCode

	lists  []handlerList
	pieces []Try
}

// A Try is a range of instructions and the handlers that guard it. After
// ReadCode, tries that share an encoded list have the same First.
type Try struct {
	Start, End   uint32 // pcs; End is exclusive
	First, Count uint32 // range of Code.Catches
}

// A Catch is an exception handler.
type Catch struct {
	Type TypeID // NoIndex for a catch-all, which is last in its list
	PC   uint32
}

// A handlerList relates an encoded_catch_handler to a range of Code.Catches.
type handlerList struct{ off, first, count uint32 }

// codeLayout returns where the tries and handlers of a code item start, or
// false if the item ends before that.
func codeLayout(item []byte) (tries, handlers uint32, ok bool) {
	if len(item) < codeHeaderSize {
		return 0, 0, false
	}
	start := codeHeaderSize + 2*int64(le.Uint32(item[codeUnitsField:]))
	n := int64(le.Uint16(item[codeTriesField:]))
	if n > 0 {
		start = align4(start)
	}
	end := start + trySize*n
	return uint32(start), uint32(end), end <= int64(len(item))
}

// measureCode returns the size of the code item that data starts with. If its
// handlers overrun data, ok is false; if more than they do, size is 0 as well.
func measureCode(data []byte) (size uint32, ok bool) {
	tries, handlers, ok := codeLayout(data)
	if !ok {
		return 0, false
	}
	if tries == handlers {
		return handlers, true
	}
	c := cursor{data: data, pos: handlers}
	for lists := c.uleb(); lists > 0 && !c.bad; lists-- {
		typed, all := c.catchCounts()
		for n := 2*int64(typed) + int64(all); n > 0 && !c.bad; n-- {
			c.uleb()
		}
	}
	return c.pos, !c.bad
}

// catchCounts reads how many typed handlers and catch-alls (0 or 1) a list has.
func (c *cursor) catchCounts() (typed, all uint32) {
	n := c.sleb()
	if n > 0 {
		return uint32(n), 0
	}
	return uint32(-n), 1
}

// CodeUnits returns just the instructions of the code item at off, which is a
// [MethodDef.CodeOff]. It returns nil if there is no such item.
func (f *File) CodeUnits(off uint32) Units {
	if f.code.find(off) < 0 {
		return nil
	}
	start := off + codeHeaderSize
	end := start + 2*f.u32(off+codeUnitsField)
	return f.data[start:end:end]
}

// HasTries reports whether there is a code item at off that has try ranges.
func (f *File) HasTries(off uint32) bool {
	return f.code.find(off) >= 0 && le.Uint16(f.data[off+codeTriesField:]) != 0
}

// ReadCode decodes the code item at off, which is a [MethodDef.CodeOff], reusing
// the memory of c. It checks that the parameters fit the registers and that tries
// and handlers are in range; it does not look at the instructions.
func (f *File) ReadCode(off uint32, c *Code) error {
	i := f.code.find(off)
	if i < 0 {
		return errorAt(off, "no code item starts here")
	}
	item := f.data[off:f.code.items[i].end]
	c.Registers, c.Ins, c.Outs = le.Uint16(item), le.Uint16(item[2:]), le.Uint16(item[4:])
	c.DebugOff, c.Size = le.Uint32(item[codeDebugField:]), len(item)
	c.Insns, c.Tries, c.Catches = f.CodeUnits(off), c.Tries[:0], c.Catches[:0]
	if c.Ins > c.Registers {
		return errorAt(off, "%d parameter words do not fit %d registers", c.Ins, c.Registers)
	}
	tries, handlers, _ := codeLayout(item)
	if tries == handlers {
		return nil
	}
	if !c.readHandlers(f, item[handlers:]) {
		return errorAt(off+handlers, "an exception handler is truncated or out of range")
	}
	if !c.readTries(item[tries:handlers]) {
		return errorAt(off+tries, "a try is empty, out of order, out of range or without handlers")
	}
	return nil
}

func (c *Code) readHandlers(f *File, data []byte) bool {
	r := cursor{data: data}
	c.lists = c.lists[:0]
	for lists := r.uleb(); lists > 0 && !r.bad; lists-- {
		off := r.pos
		typed, all := r.catchCounts()
		c.lists = append(c.lists, handlerList{off, uint32(len(c.Catches)), typed + all})
		for i := range typed + all {
			catch := Catch{Type: NoIndex}
			if i < typed {
				catch.Type = TypeID(r.uleb())
			}
			catch.PC = r.uleb()
			if r.bad || i < typed && !f.isType(catch.Type) || catch.PC >= uint32(c.Insns.Len()) {
				return false
			}
			c.Catches = append(c.Catches, catch)
		}
	}
	return !r.bad
}

func (c *Code) readTries(data []byte) bool {
	var previousEnd uint32
	for ; len(data) > 0; data = data[trySize:] {
		start, length := le.Uint32(data), uint32(le.Uint16(data[4:]))
		i, found := slices.BinarySearchFunc(c.lists, uint32(le.Uint16(data[6:])),
			func(l handlerList, off uint32) int { return cmp.Compare(l.off, off) })
		if !found || length == 0 || start < previousEnd || int64(start)+int64(length) > int64(c.Insns.Len()) {
			return false
		}
		previousEnd = start + length
		c.Tries = append(c.Tries, Try{start, previousEnd, c.lists[i].first, c.lists[i].count})
	}
	return true
}

// Append encodes c as a code_item. Equal handler lists are written once, a try
// with no instructions or no handlers is left out, and one too long for the
// format is split.
//
// The format has room for 65,535 tries and 64 KiB of handler lists. If c needs
// more, Append adds nothing to dst.
func (c *Code) Append(dst []byte) []byte {
	start := len(dst)
	c.cutTries()
	if len(c.pieces) > math.MaxUint16 {
		return dst
	}
	dst = le.AppendUint64(dst, uint64(c.Registers)|uint64(c.Ins)<<16|uint64(c.Outs)<<32|uint64(len(c.pieces))<<48)
	dst = le.AppendUint32(dst, c.DebugOff)
	dst = le.AppendUint32(dst, uint32(c.Insns.Len()))
	dst = append(dst, c.Insns...)
	if len(c.pieces) == 0 {
		return dst
	}
	if c.Insns.Len()%2 != 0 {
		dst = append(dst, 0, 0)
	}
	dst, ok := c.appendTries(dst)
	if !ok {
		return dst[:start]
	}
	return dst
}

// cutTries sets c.pieces to the tries as they can be encoded.
func (c *Code) cutTries() {
	c.pieces = c.pieces[:0]
	for _, t := range c.Tries {
		for t.Start < t.End && t.Count > 0 {
			piece := t
			if t.End-t.Start > math.MaxUint16 {
				piece.End = c.Insns.boundary(t.Start, t.Start+math.MaxUint16)
			}
			c.pieces = append(c.pieces, piece)
			t.Start = piece.End
			if size := c.Insns.PayloadSize(int(t.Start)); size > 0 {
				t.Start += uint32(size) // it needs no guard, and may be longer than any try
			}
		}
	}
}

// boundary returns the last pc in (from, limit] at which an instruction starts,
// or limit if there is none.
func (u Units) boundary(from, limit uint32) uint32 {
	pc := int(from)
	for pc < u.Len() {
		next := pc + max(u.PayloadSize(pc), Opcode(u[2*pc]).Size(), 1)
		if next > int(limit) {
			break
		}
		pc = next
	}
	if pc == int(from) {
		return limit
	}
	return uint32(pc)
}

func (c *Code) catches(l handlerList) []Catch { return c.Catches[l.first:][:l.count] }

func (t Try) list() handlerList { return handlerList{first: t.First, count: t.Count} }

func compareRanges(a, b handlerList) int {
	return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.count, b.count))
}

func (c *Code) compareContents(a, b handlerList) int {
	return slices.CompareFunc(c.catches(a), c.catches(b), func(x, y Catch) int {
		return cmp.Or(cmp.Compare(x.PC, y.PC), cmp.Compare(x.Type, y.Type))
	})
}

// appendTries encodes c.pieces and their handlers. It reduces the lists to the
// distinct ranges first, so that one which many tries use is not compared each time.
func (c *Code) appendTries(dst []byte) ([]byte, bool) {
	c.lists = c.lists[:0]
	for _, t := range c.pieces {
		c.lists = append(c.lists, t.list())
	}
	slices.SortFunc(c.lists, compareRanges)
	c.lists = slices.Compact(c.lists)

	tries := len(dst)
	dst = c.appendLists(append(dst, make([]byte, trySize*len(c.pieces))...))
	slices.SortFunc(c.lists, compareRanges)
	for i, t := range c.pieces {
		list, _ := slices.BinarySearchFunc(c.lists, t.list(), compareRanges)
		off := c.lists[list].off
		if off > math.MaxUint16 {
			return dst, false
		}
		le.PutUint64(dst[tries+trySize*i:], uint64(t.Start)|uint64(t.End-t.Start)<<32|uint64(off)<<48)
	}
	return dst, true
}

// appendLists encodes c.lists, equal ones once, and sets their offsets.
func (c *Code) appendLists(dst []byte) []byte {
	slices.SortFunc(c.lists, c.compareContents)
	repeats := func(i int) bool { return i > 0 && c.compareContents(c.lists[i-1], c.lists[i]) == 0 }
	var distinct uint32
	for i := range c.lists {
		if !repeats(i) {
			distinct++
		}
	}
	start := len(dst)
	dst = appendUleb(dst, distinct)
	for i := range c.lists {
		if repeats(i) {
			c.lists[i].off = c.lists[i-1].off
			continue
		}
		c.lists[i].off = uint32(len(dst) - start)
		dst = appendHandlers(dst, c.catches(c.lists[i]))
	}
	return dst
}

func appendHandlers(dst []byte, list []Catch) []byte {
	n := int32(len(list))
	if list[n-1].Type == NoIndex {
		n = 1 - n
	}
	dst = appendSleb(dst, n)
	for _, catch := range list {
		if catch.Type != NoIndex {
			dst = appendUleb(dst, uint32(catch.Type))
		}
		dst = appendUleb(dst, catch.PC)
	}
	return dst
}
