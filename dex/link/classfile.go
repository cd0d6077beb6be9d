package link

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/dexopt/dexopt/dex"
)

// Class flags that class files have and DEX does not.
const (
	accSuper  dex.Access = 0x0020
	accModule dex.Access = 0x8000
)

// Tags of the constant pool that need more than skipping.
const (
	tagUTF8   = 1
	tagLong   = 5
	tagDouble = 6
	tagClass  = 7
)

// constantSizes holds the bytes that follow each tag, up to any text.
var constantSizes = [256]uint8{
	tagUTF8: 2, 3: 4, 4: 4, tagLong: 8, tagDouble: 8, tagClass: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4,
	15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2,
}

// A classFile reads the declarations in a Java class file (JVMS chapter 4).
// Names are in modified UTF-8 there as in DEX, so they need no conversion.
// The first error sticks, and every read after it gives zero.
type classFile struct {
	data []byte
	pos  int
	err  error
	pool []int // the offset of each constant; 0 for an index that has none

	access      dex.Access
	name, super []byte
	tables      int // offset of the interface, field and method tables
}

func isClassFile(data []byte) bool { return bytes.HasPrefix(data, []byte("\xca\xfe\xba\xbe")) }

// parse checks all that decl will read. It allocates nothing once r is warm.
func (r *classFile) parse(data []byte) error {
	*r = classFile{data: data, pool: r.pool[:0]}
	r.skip(8) // magic and version
	r.readPool()
	r.access = dex.Access(r.u16()) &^ accSuper
	r.name = r.className(r.u16())
	if super := r.u16(); super != 0 {
		r.super = r.className(super)
	}
	r.tables = r.pos
	r.readInterfaces(nil)
	r.readMembers(nil)
	r.readMembers(nil)
	r.skipAttributes()
	return r.err
}

// decl returns the declaration in a file that parse has accepted.
func (r *classFile) decl(withMembers bool) Decl {
	d := Decl{Name: classDescriptor(r.name), Access: r.access}
	if r.super != nil {
		d.Super = classDescriptor(r.super)
	}
	r.pos = r.tables
	r.readInterfaces(&d.Interfaces)
	if withMembers {
		r.readMembers(&d.Fields)
		r.readMembers(&d.Methods)
	}
	return d
}

func classDescriptor(name []byte) string { return "L" + string(name) + ";" }

func (r *classFile) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("class file at offset %d: %s", r.pos, fmt.Sprintf(format, args...))
	}
	r.pos = len(r.data)
}

// skip moves past n bytes, and reports whether they are there.
func (r *classFile) skip(n uint32) bool {
	if uint64(n) > uint64(len(r.data)-r.pos) {
		r.fail("truncated")
		return false
	}
	r.pos += int(n)
	return true
}

func (r *classFile) u16At(pos int) uint32 { return uint32(binary.BigEndian.Uint16(r.data[pos:])) }

func (r *classFile) u16() uint32 {
	if !r.skip(2) {
		return 0
	}
	return r.u16At(r.pos - 2)
}

func (r *classFile) readPool() {
	count := int(r.u16())
	r.pool = append(slices.Grow(r.pool, min(count, len(r.data))), 0)
	for len(r.pool) < count && r.skip(1) {
		start := r.pos - 1
		tag := r.data[start]
		switch size := constantSizes[tag]; {
		case size == 0:
			r.fail("constant %d has unknown tag %d", len(r.pool), tag)
		case tag == tagUTF8:
			r.skip(r.u16())
		default:
			r.skip(uint32(size))
		}
		r.pool = append(r.pool, start)
		if tag == tagLong || tag == tagDouble {
			r.pool = append(r.pool, 0)
		}
	}
}

// constant returns the offset of what follows the tag of a constant.
func (r *classFile) constant(index uint32, tag byte, what string) (pos int, ok bool) {
	if r.err != nil || int(index) >= len(r.pool) || r.pool[index] == 0 || r.data[r.pool[index]] != tag {
		r.fail("constant %d is not %s", index, what)
		return 0, false
	}
	return r.pool[index] + 1, true
}

func (r *classFile) text(index uint32) []byte {
	pos, ok := r.constant(index, tagUTF8, "a string")
	if !ok {
		return nil
	}
	return r.data[pos+2:][:r.u16At(pos)]
}

func (r *classFile) className(index uint32) []byte {
	pos, ok := r.constant(index, tagClass, "a class")
	if !ok {
		return nil
	}
	return r.text(r.u16At(pos))
}

// readInterfaces reads the interface table into out, unless that is nil.
func (r *classFile) readInterfaces(out *[]string) {
	for n := r.u16(); n > 0 && r.err == nil; n-- {
		if name := r.className(r.u16()); out != nil {
			*out = append(*out, classDescriptor(name))
		}
	}
}

// readMembers reads a field or method table into out, unless that is nil.
func (r *classFile) readMembers(out *[]Member) {
	n := r.u16()
	if out != nil {
		*out = make([]Member, 0, n)
	}
	for ; n > 0 && r.err == nil; n-- {
		access, name, typ := r.u16(), r.text(r.u16()), r.text(r.u16())
		r.skipAttributes()
		if out != nil {
			*out = append(*out, Member{Name: string(name), Type: string(typ), Access: dex.Access(access)})
		}
	}
}

func (r *classFile) skipAttributes() {
	for n := r.u16(); n > 0 && r.skip(6); n-- {
		r.skip(binary.BigEndian.Uint32(r.data[r.pos-4:]))
	}
}
