package dex

import (
	"sort"
	"unicode/utf16"
	"unicode/utf8"
)

// A FieldRef names a field. Class may inherit the field rather than declare it.
type FieldRef struct {
	Class, Type TypeID
	Name        StringID
}

// A MethodRef names a method. Class may inherit the method rather than declare it.
type MethodRef struct {
	Class TypeID
	Proto ProtoID
	Name  StringID
}

// A Proto is a method's prototype.
type Proto struct {
	Shorty StringID
	Return TypeID
	Params TypeList
}

// A TypeList is a view of a list of types. The zero value is empty.
type TypeList struct{ raw []byte }

// Len returns the number of types.
func (l TypeList) Len() int { return len(l.raw) >> 1 }

// At returns one of the types.
func (l TypeList) At(i int) TypeID { return TypeID(le.Uint16(l.raw[2*i:])) }

// NumStrings returns the number of string ids.
func (f *File) NumStrings() int { return len(f.strings) }

// NumTypes returns the number of type ids.
func (f *File) NumTypes() int { return int(f.sections[typeIDs].count) }

// NumProtos returns the number of prototype ids.
func (f *File) NumProtos() int { return int(f.sections[protoIDs].count) }

// NumFields returns the number of field ids.
func (f *File) NumFields() int { return int(f.sections[fieldIDs].count) }

// NumMethods returns the number of method ids.
func (f *File) NumMethods() int { return int(f.sections[methodIDs].count) }

// NumCallSites returns the number of call site ids.
func (f *File) NumCallSites() int { return int(f.sections[callSiteIDs].count) }

// NumMethodHandles returns the number of method handles.
func (f *File) NumMethodHandles() int { return int(f.sections[methodHandles].count) }

func (f *File) u32(off uint32) uint32 { return le.Uint32(f.data[off:]) }

// String returns a string in MUTF-8, without its terminator. It aliases the input.
func (f *File) String(id StringID) []byte {
	s := f.strings[id]
	return f.data[s.off:s.end:s.end]
}

// Descriptor returns the name of a type, such as "I" or "[Ljava/lang/String;".
// It is never empty.
func (f *File) Descriptor(id TypeID) []byte {
	return f.String(StringID(f.u32(f.sections[typeIDs].off + typeIDSize*uint32(id))))
}

// Field returns what a field id names.
func (f *File) Field(id FieldID) FieldRef {
	v := le.Uint64(f.data[f.sections[fieldIDs].off+memberIDSize*uint32(id):])
	return FieldRef{Class: TypeID(uint16(v)), Type: TypeID(uint16(v >> 16)), Name: StringID(v >> 32)}
}

// Method returns what a method id names.
func (f *File) Method(id MethodID) MethodRef {
	v := le.Uint64(f.data[f.sections[methodIDs].off+memberIDSize*uint32(id):])
	return MethodRef{Class: TypeID(uint16(v)), Proto: ProtoID(uint16(v >> 16)), Name: StringID(v >> 32)}
}

// Proto returns a prototype.
func (f *File) Proto(id ProtoID) Proto {
	at := f.sections[protoIDs].off + protoIDSize*uint32(id)
	return Proto{Shorty: StringID(f.u32(at)), Return: TypeID(f.u32(at + 4)), Params: f.typeList(f.u32(at + 8))}
}

// Shorty returns a letter for a prototype's result and for each parameter, with
// L for any reference. It agrees with the types that [File.Proto] gives.
func (f *File) Shorty(id ProtoID) []byte {
	return f.String(StringID(f.u32(f.sections[protoIDs].off + protoIDSize*uint32(id))))
}

func (f *File) typeList(off uint32) TypeList {
	if off == 0 {
		return TypeList{}
	}
	return TypeList{f.data[off+4:][:2*f.u32(off)]}
}

// MethodName spells a method as smali does, "Lp/C;->m(I)V", in valid UTF-8.
func (f *File) MethodName(id MethodID) string {
	m := f.Method(id)
	proto := f.Proto(m.Proto)
	name := append(f.appendMember(make([]byte, 0, 256), m.Class, m.Name), '(')
	for i := range proto.Params.Len() {
		name = append(name, f.Descriptor(proto.Params.At(i))...)
	}
	return UTF8(append(append(name, ')'), f.Descriptor(proto.Return)...))
}

// FieldName spells a field as smali does, "Lp/C;->f:I", in valid UTF-8.
func (f *File) FieldName(id FieldID) string {
	field := f.Field(id)
	name := append(f.appendMember(make([]byte, 0, 256), field.Class, field.Name), ':')
	return UTF8(append(name, f.Descriptor(field.Type)...))
}

func (f *File) appendMember(dst []byte, class TypeID, name StringID) []byte {
	dst = append(dst, f.Descriptor(class)...)
	return append(append(dst, "->"...), f.String(name)...)
}

// FindString returns the id of a string, given in MUTF-8. That is the same as
// UTF-8 unless the string holds a NUL or a character above U+FFFF.
func (f *File) FindString(s string) (StringID, bool) {
	id := f.searchStrings(s)
	if id == len(f.strings) || string(f.String(StringID(id))) != s {
		return NoIndex, false
	}
	return StringID(id), true
}

// FindType returns the id of a type, given its descriptor in MUTF-8.
func (f *File) FindType(descriptor string) (TypeID, bool) {
	id, ok := sort.Find(f.NumTypes(), func(i int) int { return compareMUTF8(descriptor, f.Descriptor(TypeID(i))) })
	if !ok {
		return NoIndex, false
	}
	return TypeID(id), true
}

// searchStrings returns the number of strings that sort before s.
func (f *File) searchStrings(s string) int {
	return sort.Search(len(f.strings), func(i int) bool { return compareMUTF8(s, f.String(StringID(i))) <= 0 })
}

// compareMUTF8 orders strings by their UTF-16 units. The bytes of MUTF-8 have
// that order too, except for the 0xc0 that opens a NUL.
func compareMUTF8(a string, b []byte) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == 0xc0:
			return -1
		case b[i] == 0xc0:
			return 1
		default:
			return int(a[i]) - int(b[i])
		}
	}
	return len(a) - len(b)
}

// UTF8 converts a string from MUTF-8 for display. Lone surrogates and malformed
// bytes become U+FFFD, so distinct strings may give the same result.
func UTF8(s []byte) string {
	if utf8.Valid(s) {
		return string(s)
	}
	units := make([]uint16, 0, len(s))
	for len(s) > 0 {
		unit, n := uint16(utf8.RuneError), 1
		switch b := uint16(s[0]); {
		case b < 0x80:
			unit = b
		case b>>5 == 6 && len(s) > 1 && s[1]>>6 == 2:
			unit, n = b&0x1f<<6|uint16(s[1]&0x3f), 2
		case b>>4 == 14 && len(s) > 2 && s[1]>>6 == 2 && s[2]>>6 == 2:
			unit, n = b<<12|uint16(s[1]&0x3f)<<6|uint16(s[2]&0x3f), 3
		}
		units, s = append(units, unit), s[n:]
	}
	return string(utf16.Decode(units))
}

// MethodsOf returns the range of the method ids that name a class, which the
// format keeps together.
func (f *File) MethodsOf(class TypeID) (first, end MethodID) {
	from := func(t TypeID) MethodID {
		return MethodID(sort.Search(f.NumMethods(), func(i int) bool { return f.Method(MethodID(i)).Class >= t }))
	}
	return from(class), from(class + 1)
}
