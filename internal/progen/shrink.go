package progen

import (
	"context"
	"slices"
	"strings"

	"github.com/dexopt/dexopt/internal/asm"
)

// span is a range of a method's Code.
type span struct{ start, end int }

// cut is code that can be removed, leaving a program that still verifies and terminates.
type cut struct {
	class  string
	method *asm.Method
	spans  []span
	// defines, if not 0, is the variable that the code sets. It must have no other use.
	defines uint16
}

// Shrink returns as small a program as it can find for which fails still holds,
// before the context ends.
func (p *Program) Shrink(ctx context.Context, fails func(*asm.Program) bool) *asm.Program {
	s := &shrinker{Program: p, removed: map[*asm.Method][]bool{}}
	best := &p.Program
	try := func() bool {
		candidate, used := s.build()
		if !fails(candidate) {
			return false
		}
		best, s.used = candidate, used
		return true
	}
	for progress := true; progress; {
		progress = false
		if !s.prune {
			s.prune = true
			s.prune = try()
		}
		// Backwards, callers come before callees and statements before their parts.
		for _, c := range slices.Backward(p.cuts) {
			if ctx.Err() != nil {
				return best
			}
			if undo := s.apply(c); undo != nil {
				if try() {
					progress = true
				} else {
					s.removed[c.method] = undo
				}
			}
		}
	}
	return best
}

type shrinker struct {
	*Program
	removed map[*asm.Method][]bool
	prune   bool            // leave out the classes and members that nothing names
	used    map[string]bool // by the best program so far, if it is pruned
}

// apply makes a cut and returns the method's earlier state, or nil if there is nothing to cut.
func (s *shrinker) apply(c cut) (undo []bool) {
	if s.prune && !(s.used[c.class] && s.used[c.method.Name+c.method.Proto]) {
		return nil
	}
	undo = s.removed[c.method]
	if undo == nil {
		undo = make([]bool, len(c.method.Code))
	}
	removed := slices.Clone(undo)
	for _, span := range c.spans {
		for i := span.start; i < span.end; i++ {
			removed[i] = true
		}
	}
	for i, in := range c.method.Code {
		if r := c.defines; r != 0 && !removed[i] && (in.A == r || in.B == r || in.C == r || slices.Contains(in.Args, r)) {
			return nil
		}
	}
	if slices.Equal(removed, undo) {
		return nil
	}
	s.removed[c.method] = removed
	return undo
}

func (s *shrinker) build() (_ *asm.Program, used map[string]bool) {
	out := s.Program.Program
	out.Classes = nil
	for _, c := range s.Classes {
		class := *c
		class.Methods = nil
		for _, m := range c.Methods {
			class.Methods = append(class.Methods, without(m, s.removed[m]))
		}
		out.Classes = append(out.Classes, &class)
	}
	if s.prune {
		used = usedNames(out.Classes)
		out.Classes = slices.DeleteFunc(out.Classes, func(c *asm.Class) bool { return !used[c.Name] })
		for _, c := range out.Classes {
			c.Methods = slices.DeleteFunc(c.Methods, func(m *asm.Method) bool { return !used[m.Name+m.Proto] })
			c.Fields = slices.DeleteFunc(slices.Clone(c.Fields), func(f asm.Field) bool { return !used[f.Name+f.Type] })
		}
	}
	return &out, used
}

// without copies a method but for its removed code. Labels stay, since they cost nothing.
func without(m *asm.Method, removed []bool) *asm.Method {
	if removed == nil {
		return m
	}
	out := *m
	out.Code, out.Catches = nil, slices.Clone(m.Catches)
	for i, in := range m.Code {
		if !removed[i] || in.Directive == asm.Place {
			out.Code = append(out.Code, in)
		}
		if removed[i] && in.Directive == asm.Place {
			out.Catches = slices.DeleteFunc(out.Catches, func(c asm.Catch) bool { return c.Handler == in.Target })
		}
	}
	return &out
}

// usedNames finds what the driver can reach. It knows a member by its name and
// type alone, which keeps overrides.
func usedNames(classes []*asm.Class) map[string]bool {
	used := map[string]bool{"run()V": true, "<clinit>()V": true}
	use := func(descriptors ...string) {
		for _, d := range descriptors {
			used[strings.TrimLeft(d, "[")] = true
		}
	}
	useMember := func(name, signature string) {
		params, result, _ := asm.SplitProto(signature)
		use(append(params, name, name+signature, signature, result)...)
	}
	for known := 0; known != len(used); {
		known = len(used)
		for _, c := range classes {
			if !used[c.Name] && !strings.HasSuffix(c.Name, "/Main;") {
				continue
			}
			use(append([]string{c.Name, c.Super}, c.Interfaces...)...)
			for _, m := range c.Methods {
				if calledBack := m.Name == "toString" && (used["valueOf"] || used["append"]); !calledBack && !used[m.Name+m.Proto] {
					continue
				}
				useMember(m.Name, m.Proto)
				for _, catch := range m.Catches {
					use(catch.Type)
				}
				for _, in := range m.Code {
					if in.Ref != nil && in.Directive == asm.Instruction {
						use(in.Ref.Class)
						useMember(in.Ref.Name, in.Ref.Type)
					}
				}
			}
		}
	}
	return used
}
