package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dexopt/dexopt"
	"github.com/dexopt/dexopt/dex/link"
	"github.com/dexopt/dexopt/lvn"
	"github.com/dexopt/dexopt/mir"
	"github.com/dexopt/dexopt/mir/target"
)

// A frame has room for a call's operands, and then two slots for each value.
// The second takes what a phi is to become, so that phis change all at once.
const (
	maxOperands = 8
	maxValues   = 2000 // arm64 reaches no more slots
)

func slot(v mir.Value) int     { return 8 * (maxOperands + 2*int(v)) }
func nextSlot(v mir.Value) int { return slot(v) + 8 }

type compiler struct {
	*machine
	target   *target.Target
	useFacts bool
	out      strings.Builder

	queue   []string // of methods; each is labelled with its place
	current int
	m       *dexopt.Method
	f       *mir.Func
}

func compile(program *dexopt.Program, entry string, t *target.Target, useFacts bool) (string, error) {
	c := &compiler{machine: machines[t], target: t, useFacts: useFacts, queue: []string{entry}}
	if c.machine == nil {
		return "", fmt.Errorf("there is no back end for %s", t)
	}
	c.emit(`.section .note.GNU-stack, ""; .text; .globl aot_main; ` + c.header)
	for _, check := range []lvn.Checks{lvn.NullCheck, lvn.BoundsCheck, lvn.ZeroCheck} {
		c.emit("fail_%s: "+c.call, check, "aot_"+check.String())
	}
	for analyzer := program.NewAnalyzer(); c.current < len(c.queue); c.current++ {
		m, err := analyzer.Analyze(c.queue[c.current])
		if err != nil {
			return "", err
		}
		if err := c.method(m); err != nil {
			return "", fmt.Errorf("%q: %w", m.Name(), err)
		}
	}
	return c.out.String(), nil
}

// facts and needs are all that differs without the analysis.
func (c *compiler) facts(v mir.Value) dexopt.Facts {
	if c.useFacts {
		return c.m.Facts(v)
	}
	in := &c.f.Insts[v]
	return dexopt.Facts{Left: lvn.ChecksOf(in), Const: in.Const(), IsConst: in.Op == mir.Const, Redundant: in.Op == mir.Const}
}

func (c *compiler) needs(v mir.Value) target.Needs {
	if c.useFacts {
		return c.m.Needs(v, c.target)
	}
	return c.target.Needs(c.f, v)
}

func (c *compiler) method(m *dexopt.Method) error {
	c.m, c.f = m, &m.Func
	switch {
	case c.current == 0 && !(c.f.Static && strings.HasSuffix(m.Name(), "(I)J")):
		return errors.New("the first method must be static, from int to long")
	case len(c.f.Insts) > maxValues || !c.f.Program.InitIsTrivial(c.f.Class):
		return errors.New("long methods and class initialisers are outside the subset")
	}
	c.emit("m%d: "+c.enter, c.current, slot(mir.Value(len(c.f.Insts))))
	for _, b := range m.Graph.Order {
		c.emit("%s:", c.label(b))
		for v := c.f.Blocks[b].First; v != mir.NoValue; v = c.f.Insts[v].Next {
			if !c.supports(v) {
				return fmt.Errorf("outside the subset: %q", c.f.Format(v))
			}
			if !c.useFacts || m.Analysis.Reachable(b) {
				c.instruction(v)
			}
		}
	}
	c.emit(c.footer)
	return nil
}

func (c *compiler) supports(v mir.Value) bool {
	in, p := &c.f.Insts[v], c.f.Program
	isFloat := func(t mir.Type) bool { return t == mir.Float || t == mir.Double }
	if isFloat(in.Type) || slices.ContainsFunc(c.f.ArgTypes(v), isFloat) {
		return false
	}
	switch in.Op {
	case mir.New:
		return p.InitIsTrivial(in.Named())
	case mir.GetField, mir.PutField:
		return in.Field() != 0 && c.offset(in.Field()) < c.target.GuardSize
	case mir.GetElem, mir.PutElem:
		return in.Kind != mir.KindRef
	case mir.Invoke:
		return (in.Call == mir.Static || in.Call == mir.Direct) && in.Method() != 0 && len(c.f.Args(v)) <= maxOperands
	case mir.Param, mir.Const, mir.Copy, mir.Phi, mir.Narrow, mir.NewArray, mir.Length, mir.Goto, mir.If, mir.Switch, mir.Return:
		return true
	}
	return c.operations[in.Op] != ""
}

func (c *compiler) instruction(v mir.Value) {
	in, args, facts, needs := &c.f.Insts[v], c.f.Args(v), c.facts(v), c.needs(v)
	c.checks(v, facts.Left, needs)
	switch {
	case facts.Redundant: // its users go to its leader or its constant; see value
		return
	case in.Op.EndsBlock():
		c.terminator(v, needs)
		return
	case in.Op == mir.Param:
		c.emit(c.parameter, 8+8*int(v)) // parameters are the first values
	case in.Op == mir.Phi:
		c.emit(c.load, "A", nextSlot(v))
	case in.Op == mir.Invoke:
		c.invoke(in, args)
	case in.Op == mir.New:
		c.emit(c.constant+"; "+c.allocate, "A", c.fieldsOf(in.Named(), 0))
	case in.Op.IsLoad() || in.Op.IsStore():
		c.access(in, args, needs)
	default:
		c.operation(in, args, needs)
	}
	c.when(needs&target.FenceAfter, c.fence)
	c.when(needs&target.StoreFence, c.storeFence)
	if in.Type != mir.Void {
		c.emit(c.store, slot(v))
	}
}

// checks makes those that are left. A null check that is a NullFault costs
// nothing: the runtime catches the signal.
func (c *compiler) checks(v mir.Value, left lvn.Checks, needs target.Needs) {
	f := c.f
	if needs&target.NullTest != 0 {
		c.value("A", f.Arg(v, 0))
		c.emit("cmp A, 0; "+c.branch, c.conditions[mir.Eq], "fail_null")
	}
	if left&lvn.BoundsCheck != 0 {
		c.value("A", f.Arg(v, 0))
		c.emit(c.get, "B", 0)
		c.value("A", f.Arg(v, 1))
		c.sized(mir.Int, "cmp A, B; "+c.branch, c.unsignedGe, "fail_bounds")
	}
	if left&lvn.ZeroCheck != 0 {
		c.value("A", f.Arg(v, 1))
		c.sized(f.Insts[v].Type, "cmp A, 0; "+c.branch, c.conditions[mir.Eq], "fail_div_zero")
	}
}

func (c *compiler) operation(in *mir.Inst, args []mir.Value, needs target.Needs) {
	for i, a := range args {
		c.value([]string{"A", "B"}[i], a)
	}
	switch in.Op {
	case mir.Narrow:
		c.emit(c.truncate[in.Kind])
	case mir.NewArray:
		c.emit(c.allocate)
	case mir.Length:
		c.emit(c.get, "A", 0)
	default:
		if needs&target.OverflowGuard != 0 {
			c.sized(in.Type, c.overflowGuard)
		}
		c.sized(in.Type, c.operations[in.Op])
	}
}

func (c *compiler) access(in *mir.Inst, args []mir.Value, needs target.Needs) {
	if in.Op.IsStore() {
		c.value("A", args[len(args)-1])
		c.emit(c.truncate[in.Kind] + "; mov C, A")
	}
	offset, get, put := 8, c.get, c.put
	if c.value("A", args[0]); in.Op == mir.GetElem || in.Op == mir.PutElem {
		c.value("B", args[1])
		c.emit(c.element)
	} else {
		offset = c.offset(in.Field())
	}
	if needs&(target.Acquire|target.Release) != 0 {
		get, put = c.acquire, c.release
	}
	if in.Op.IsStore() {
		c.emit(put, offset)
	} else {
		c.emit(get, "A", offset)
	}
}

func (c *compiler) invoke(in *mir.Inst, args []mir.Value) {
	name := c.f.Program.MethodName(in.Method())
	if name == "Ljava/lang/Object;-><init>()V" {
		return
	}
	if !slices.Contains(c.queue, name) {
		c.queue = append(c.queue, name)
	}
	for i, a := range args {
		c.value("A", a)
		c.emit(c.store, 8*i)
	}
	c.emit(c.call, fmt.Sprint("m", slices.Index(c.queue, name)))
}

func (c *compiler) terminator(v mir.Value, needs target.Needs) {
	f, in, args := c.f, &c.f.Insts[v], c.f.Args(v)
	succs := f.Succs(in.Block)
	if len(args) > 0 {
		c.value("A", args[0])
	}
	switch in.Op {
	case mir.Return:
		c.when(needs&target.StoreFence, c.storeFence)
		c.emit(c.leave)
		return
	case mir.Goto: // only a Goto leads to a join
		for phi := f.Blocks[succs[0]].First; f.Insts[phi].Op == mir.Phi; phi = f.Insts[phi].Next {
			if !c.facts(phi).Redundant {
				c.value("A", f.Arg(phi, f.PredIndex(succs[0], in.Block)))
				c.emit(c.store, nextSlot(phi))
			}
		}
	case mir.If:
		if len(args) == 2 {
			c.value("B", args[1])
		} else {
			c.emit(c.constant, "B", 0)
		}
		t := f.Insts[args[0]].Type & f.Insts[args[len(args)-1]].Type
		c.sized(t, "cmp A, B; "+c.branch, c.conditions[in.Cond], c.label(succs[0]))
		succs = succs[1:]
	case mir.Switch:
		for _, arm := range f.Cases(v) {
			c.emit(c.longConstant, "B", arm.Key)
			c.sized(mir.Int, "cmp A, B; "+c.branch, c.conditions[mir.Eq], c.label(arm.To))
		}
	}
	c.emit(c.jump, c.label(succs[0]))
}

// value brings v into a register, from wherever the facts say that it is.
func (c *compiler) value(register string, v mir.Value) {
	switch facts := c.facts(v); {
	case facts.IsConst && facts.Const == int64(int16(facts.Const)):
		c.emit(c.constant, register, facts.Const)
	case facts.IsConst:
		c.emit(c.longConstant, register, facts.Const)
	case facts.Redundant:
		c.emit(c.load, register, slot(facts.Leader))
	default:
		c.emit(c.load, register, slot(v))
	}
}

// fieldsOf counts the fields of a class. Given one of its own, it counts only those before that.
func (c *compiler) fieldsOf(class link.Type, before link.FieldID) (count int) {
	p := c.f.Program
	for id := link.FieldID(1); int(id) < p.NumFields(); id++ {
		if owner := p.Field(id).Class; p.Subtype(class, owner) && (owner != class || before == 0 || id < before) {
			count++
		}
	}
	return count
}

func (c *compiler) offset(id link.FieldID) int {
	return 8 + 8*c.fieldsOf(c.f.Program.Field(id).Class, id)
}

func (c *compiler) label(b mir.BlockID) string { return fmt.Sprintf("m%d_%s", c.current, b) }

func (c *compiler) when(need target.Needs, text string) {
	if need != 0 {
		c.emit(text)
	}
}

func (c *compiler) emit(template string, operands ...any) { c.sized(mir.Long, template, operands...) }

// sized writes instructions, with registers as wide as a type.
func (c *compiler) sized(t mir.Type, template string, operands ...any) {
	registers := c.wide
	if t&mir.Int != 0 {
		registers = c.narrow
	}
	text := fmt.Sprintf(strings.ReplaceAll(template, "; ", "\n"), operands...)
	for line := range strings.SplitSeq(registers.Replace(text), "\n") {
		if line != "" {
			fmt.Fprintf(&c.out, "\t%s\n", line)
		}
	}
}
