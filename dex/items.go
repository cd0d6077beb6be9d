package dex

import "math/bits"

// An itemIndex numbers the code or debug items that a file uses, in order of
// offset. It is a bit set of their starts with a running count per word, so it
// is built without sorting and finds an item in constant time.
type itemIndex struct {
	items  []span
	base   uint32 // the offset of the section
	shift  uint32 // log2 of the alignment
	starts []uint64
	before []uint32 // the number of starts in earlier words
}

func newItemIndex(s section, shift uint32) itemIndex {
	return itemIndex{base: s.off, shift: shift, starts: make([]uint64, s.size()>>shift/64+1)}
}

// add notes that an item starts at off, which is aligned and in the section.
func (x *itemIndex) add(off uint32) {
	bit := (off - x.base) >> x.shift
	x.starts[bit/64] |= 1 << (bit % 64)
}

// number lists the added items. Each is taken to end at the next, the last at end.
func (x *itemIndex) number(end uint32) {
	x.before = make([]uint32, len(x.starts))
	n := 0
	for i, word := range x.starts {
		x.before[i] = uint32(n)
		n += bits.OnesCount64(word)
	}
	x.items = make([]span, n)
	for i := len(x.starts) - 1; i >= 0; i-- {
		for word := x.starts[i]; word != 0; {
			bit := bits.Len64(word) - 1
			word &^= 1 << bit
			off := x.base + uint32(64*i+bit)<<x.shift
			n--
			x.items[n], end = span{off, end}, off
		}
	}
}

// find returns the number of the item at off, or -1.
func (x *itemIndex) find(off uint32) int {
	bit := (off - x.base) >> x.shift
	i, mask := int(bit/64), uint64(1)<<(bit%64)
	if i >= len(x.starts) || x.starts[i]&mask == 0 || x.base+bit<<x.shift != off {
		return -1
	}
	return int(x.before[i]) + bits.OnesCount64(x.starts[i]&(mask-1))
}

// indexCode finds the extent of each code item. One whose handlers cannot be
// read keeps all the bytes up to the next, and so survives a rewrite.
func (p *parser) indexCode() error {
	s := p.sections[codeItems]
	p.code = newItemIndex(s, 2)
	for _, m := range p.Methods {
		if m.CodeOff == 0 {
			continue
		}
		if !s.holds(m.CodeOff, codeHeaderSize) || m.CodeOff%4 != 0 {
			return errorAt(p.Classes[m.Class].data.off, "the code of method %d is misaligned or outside its section", m.ID)
		}
		p.code.add(m.CodeOff)
	}
	p.code.number(s.end)
	for i := range p.code.items {
		item := &p.code.items[i]
		size, ok := measureCode(p.data[item.off:item.end])
		if size == 0 {
			return errorAt(item.off, "a code item overlaps what follows it")
		}
		if ok {
			item.end = item.off + size
		}
	}
	for _, m := range p.Methods {
		if i := p.code.find(m.CodeOff); i >= 0 {
			if err := p.spend(m.CodeOff, p.code.items[i].size()); err != nil {
				return err
			}
		}
	}
	return nil
}

// indexDebug finds the extent of each debug item. Android tolerates an offset
// that leads elsewhere, so such a one is kept as a mere number.
func (p *parser) indexDebug() error {
	s := p.sections[debugInfo]
	p.debug = newItemIndex(s, 0)
	for _, code := range p.code.items {
		if off := p.u32(code.off + codeDebugField); s.holds(off, 1) {
			p.debug.add(off)
		}
	}
	p.debug.number(s.end)
	items := p.debug.items
	if len(items) > 0 && len(items) == int(s.count) {
		items = items[len(items)-1:] // all are in use, so only the last has a gap after it
	}
	for i := range items {
		item := &items[i]
		if size, ok := measureDebug(p.data[item.off:item.end]); ok {
			item.end = item.off + size
		} else if item.end != s.end {
			return errorAt(item.off, "a debug item overlaps the next")
		}
	}
	return nil
}

// debugOf returns the number of a code item's debug item, or -1.
func (f *File) debugOf(code int) int {
	return f.debug.find(f.u32(f.code.items[code].off + codeDebugField))
}

// Sharing tells which methods share their code or debug item with another.
// Methods are given by their index in [File.Methods].
type Sharing struct{ code, debug []bool }

// CodeShared reports whether another method has the same code item.
func (s *Sharing) CodeShared(method int) bool { return s.code[method] }

// DebugShared reports whether another method has the same debug item.
func (s *Sharing) DebugShared(method int) bool { return s.debug[method] }

// Sharing returns what the file's methods share. The first call computes it.
func (f *File) Sharing() *Sharing {
	f.sharingOnce.Do(func() {
		f.sharing.code = f.shared(len(f.code.items), func(code int) int { return code })
		f.sharing.debug = f.shared(len(f.debug.items), f.debugOf)
	})
	return &f.sharing
}

// shared reports for each method whether another has the same item, one of n,
// which itemOf derives from the code item.
func (f *File) shared(n int, itemOf func(code int) int) []bool {
	shared := make([]bool, len(f.Methods))
	user := make([]int32, n) // one more than the latest method to use the item
	for i, m := range f.Methods {
		code := f.code.find(m.CodeOff)
		if code < 0 {
			continue
		}
		if item := itemOf(code); item >= 0 {
			if other := user[item]; other != 0 {
				shared[i], shared[other-1] = true, true
			}
			user[item] = int32(i + 1)
		}
	}
	return shared
}
