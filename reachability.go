package dexopt

import (
	"slices"

	"github.com/dexopt/dexopt/dex"
	"github.com/dexopt/dexopt/dex/link"
	"github.com/dexopt/dexopt/mir"
)

// ART keeps an object alive while any register holds it. New registers let go
// of it earlier or later, which the language allows, but which two sorts of
// method depend on: those that touch a member marked @ReachabilitySensitive,
// whose owner's finaliser frees what they are using, and those that ask for a
// collection in order to see what it frees. Both are left alone.

// sensitive is the references of one DEX file that mark such a method.
type sensitive struct {
	fields  map[dex.FieldID]bool
	methods map[dex.MethodID]bool
}

func findSensitive(p *link.Program) []sensitive {
	fields, methods := map[link.FieldID]bool{}, map[link.MethodID]bool{}
	found := make([]sensitive, len(p.Units))
	for i, unit := range p.Units {
		s := &found[i]
		s.fields, s.methods = map[dex.FieldID]bool{}, collectors(unit.File)
		if annotation, ok := unit.File.FindType("Ldalvik/annotation/optimization/ReachabilitySensitive;"); ok {
			markedFields, markedMethods, _ := unit.File.Annotated(annotation)
			for _, id := range markedFields {
				s.fields[id], fields[unit.Fields[id]] = true, true
			}
			for _, id := range markedMethods {
				s.methods[id], methods[unit.Methods[id]] = true, true
			}
		}
	}
	if len(fields)+len(methods) == 0 {
		return found
	}
	for i, unit := range p.Units {
		for ref, id := range unit.Fields {
			if id != 0 && fields[id] {
				found[i].fields[dex.FieldID(ref)] = true
			}
		}
		for ref, id := range unit.Methods {
			if id != 0 && methods[id] {
				found[i].methods[dex.MethodID(ref)] = true
			}
		}
	}
	return found
}

// collectors returns a file's references to System.gc and Runtime.gc.
func collectors(file *dex.File) map[dex.MethodID]bool {
	refs := map[dex.MethodID]bool{}
	gc, ok := file.FindString("gc")
	for i := 0; ok && i < file.NumMethods(); i++ {
		if ref := file.Method(dex.MethodID(i)); ref.Name == gc {
			if class := string(file.Descriptor(ref.Class)); class == "Ljava/lang/System;" || class == "Ljava/lang/Runtime;" {
				refs[dex.MethodID(i)] = true
			}
		}
	}
	return refs
}

func (s *sensitive) touches(f *mir.Func, def *dex.MethodDef) bool {
	return len(s.fields)+len(s.methods) > 0 && (s.methods[def.ID] || slices.ContainsFunc(f.Insts, func(in mir.Inst) bool {
		return in.Op == mir.Invoke && in.Call != mir.Custom && s.methods[dex.MethodID(in.Index)] ||
			in.Op >= mir.GetField && in.Op <= mir.PutStatic && s.fields[dex.FieldID(in.Index)]
	}))
}
