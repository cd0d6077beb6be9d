package dex

// classDef returns the offset of a class_def_item.
func (f *File) classDef(class int) uint32 {
	return f.sections[classDefs].off + classDefSize*uint32(class)
}

func (p *parser) readClasses() error {
	if s := p.sections[classDefs]; s.count > p.sections[typeIDs].count {
		return errorAt(s.off, "there are %d classes but only %d types", s.count, p.NumTypes())
	}
	p.Classes = make([]Class, p.sections[classDefs].count)
	defined := make([]bool, p.NumTypes())
	for i := range p.Classes {
		at, c := p.classDef(i), &p.Classes[i]
		c.Type, c.Access, c.Super = TypeID(p.u32(at)), Access(p.u32(at+4)), TypeID(p.u32(at+8))
		c.SourceFile = StringID(p.u32(at + classSourceFileField))
		if !p.isType(c.Type) || c.Super != NoIndex && !p.isType(c.Super) || c.SourceFile != NoIndex && !p.isString(c.SourceFile) {
			return errorAt(at, "class %d names a string or type that does not exist", i)
		}
		if defined[c.Type] {
			return errorAt(at, "class %.200q is defined twice", p.Descriptor(c.Type))
		}
		defined[c.Type] = true
		var err error
		if c.Interfaces, err = p.readTypeList(p.u32(at + classInterfacesField)); err != nil {
			return err
		}
	}
	return nil
}

// memberCounts is the start of a class_data_item.
type memberCounts struct{ static, instance, direct, virtual uint32 }

// openClassData reads the counts of a class, which are zero if it has no data.
func (p *parser) openClassData(class int) (cursor, memberCounts) {
	off := p.u32(p.classDef(class) + classDataField)
	if off == 0 || !p.sections[classData].holds(off, 0) {
		return cursor{bad: off != 0}, memberCounts{}
	}
	c := p.cursor(classData, off)
	n := memberCounts{c.uleb(), c.uleb(), c.uleb(), c.uleb()}
	return c, n
}

// allocateMembers sizes Fields and Methods exactly, so that the slices of them
// in each class stay valid.
func (p *parser) allocateMembers() error {
	var fields, methods int64
	for i := range p.Classes {
		c, n := p.openClassData(i)
		if c.bad {
			return errorAt(p.classDef(i)+classDataField, "the data of class %d is outside its section", i)
		}
		fields += int64(n.static) + int64(n.instance)
		methods += int64(n.direct) + int64(n.virtual)
		if 2*fields+3*methods > int64(p.sections[classData].size()) {
			return errorAt(c.pos, "%d fields and %d methods do not fit the class data section", fields, methods)
		}
	}
	p.Fields, p.Methods = make([]FieldDef, 0, fields), make([]MethodDef, 0, methods)
	return nil
}

func (p *parser) readMembers() error {
	if err := p.allocateMembers(); err != nil {
		return err
	}
	for i := range p.Classes {
		c, n := p.openClassData(i)
		if n == (memberCounts{}) {
			continue
		}
		class := &p.Classes[i]
		firstField, firstMethod := len(p.Fields), len(p.Methods)
		ok := p.readFields(&c, i, n.static) && p.readFields(&c, i, n.instance)
		class.methodsOff = c.pos
		ok = ok && p.readMethods(&c, i, n.direct) && p.readMethods(&c, i, n.virtual)
		class.data = span{p.u32(p.classDef(i) + classDataField), c.pos}
		if c.bad {
			return errorAt(class.data.off, "the data of class %.200q overruns its section", p.Descriptor(class.Type))
		}
		if !ok {
			return errorAt(c.pos, "class %.200q declares a member that is not its own", p.Descriptor(class.Type))
		}
		class.Fields = p.Fields[firstField:len(p.Fields):len(p.Fields)]
		class.Methods = p.Methods[firstMethod:len(p.Methods):len(p.Methods)]
		class.directMethods, class.firstMethod = n.direct, uint32(firstMethod)
	}
	return nil
}

func (f *File) readFields(c *cursor, class int, n uint32) bool {
	var id uint32
	for range n {
		id += c.uleb()
		if id >= f.sections[fieldIDs].count || f.Field(FieldID(id)).Class != f.Classes[class].Type {
			return false
		}
		f.Fields = append(f.Fields, FieldDef{ID: FieldID(id), Access: Access(c.uleb())})
	}
	return true
}

func (f *File) readMethods(c *cursor, class int, n uint32) bool {
	var id uint32
	for range n {
		id += c.uleb()
		if id >= f.sections[methodIDs].count || f.Method(MethodID(id)).Class != f.Classes[class].Type {
			return false
		}
		f.Methods = append(f.Methods, MethodDef{ID: MethodID(id), Access: Access(c.uleb()), CodeOff: c.uleb(), Class: uint32(class)})
	}
	return true
}
