package dex

// Types of encoded value. The others are followed by one to
// eight bytes, as the high bits of the type byte say.
const (
	valueMethodType = 0x15
	valueArray      = 0x1c
	valueAnnotation = 0x1d
	valueNull       = 0x1e
	valueBoolean    = 0x1f
)

// checkValues walks the annotations or the encoded arrays.
func (f *File) checkValues(k kind) error {
	c := f.cursor(k, f.sections[k].off)
	for range f.sections[k].count {
		start := c.pos
		if k == annotations {
			c.byte() // visibility
		}
		if !c.skipValues(k == annotations, MaxNesting) {
			return errorAt(start, "an %v nests more than %d deep", k, MaxNesting)
		}
		if c.bad {
			return errorAt(start, "an %v overruns its section", k)
		}
	}
	return nil
}

// skipValues skips an encoded annotation or array. It returns false if that
// nests more than depth deep.
func (c *cursor) skipValues(annotation bool, depth int) bool {
	if depth == 0 {
		return false
	}
	if annotation {
		c.uleb() // type
	}
	for n := c.uleb(); n > 0 && !c.bad; n-- {
		if annotation {
			c.uleb() // name
		}
		if !c.skipValue(depth) {
			return false
		}
	}
	return true
}

func (c *cursor) skipValue(depth int) bool {
	b := c.byte()
	switch typ := b & 0x1f; typ {
	case valueArray, valueAnnotation:
		return c.skipValues(typ == valueAnnotation, depth-1)
	case valueNull, valueBoolean:
	default:
		c.skip(uint32(b>>5) + 1)
	}
	return true
}

// CallSiteProto returns the type of an invoke-custom call site. It returns false
// if there is no such call site or it is malformed.
func (f *File) CallSiteProto(index uint32) (ProtoID, bool) {
	if index >= f.sections[callSiteIDs].count {
		return NoIndex, false
	}
	// The array holds a bootstrap method, a name, the type, and any arguments.
	c := f.cursor(encodedArrays, f.u32(f.sections[callSiteIDs].off+4*index))
	if c.uleb() < 3 || !c.skipValue(1) || !c.skipValue(1) {
		return NoIndex, false
	}
	b := c.byte()
	var id uint64
	for i := range b>>5 + 1 {
		id |= uint64(c.byte()) << (8 * i)
	}
	if c.bad || b&0x1f != valueMethodType || id >= uint64(f.NumProtos()) {
		return NoIndex, false
	}
	return ProtoID(id), true
}

// Annotated returns the fields, methods and classes that carry an annotation.
func (f *File) Annotated(annotation TypeID) (fields []FieldID, methods []MethodID, classes []TypeID) {
	sets := f.setsWith(annotation)
	if len(sets) == 0 {
		return nil, nil, nil
	}
	_ = f.directories(func(d directory) error { // Parse has walked them without error
		for i := range d.fields + d.methods {
			switch id := f.u32(d.entry(i)); {
			case !sets[f.u32(d.entry(i)+4)]:
			case i < d.fields && id < f.sections[fieldIDs].count:
				fields = append(fields, FieldID(id))
			case i >= d.fields && id < f.sections[methodIDs].count:
				methods = append(methods, MethodID(id))
			}
		}
		return nil
	})
	for i := range f.Classes {
		if dir := f.u32(f.classDef(i) + classAnnotationsField); dir != 0 && sets[f.u32(dir)] {
			classes = append(classes, f.Classes[i].Type)
		}
	}
	return fields, methods, classes
}

// setsWith returns the offsets of the annotation sets that hold an annotation.
func (f *File) setsWith(annotation TypeID) map[uint32]bool {
	sets := map[uint32]bool{}
	_ = f.offsetLists(annotationSets, func(at, n uint32) error { // Parse has walked them without error
		for i := range n {
			c := f.cursor(annotations, f.u32(at+4+4*i)+1) // after the visibility
			if TypeID(c.uleb()) == annotation {
				sets[at] = true
			}
		}
		return nil
	})
	return sets
}
