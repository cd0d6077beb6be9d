package lvn

import (
	"github.com/dexopt/dexopt/dex/link"
	"github.com/dexopt/dexopt/mir"
)

// A callee is what was known about a call when it was numbered.
type callee struct {
	effects *Effects
	owner   link.Type // the class that the call initialises, if known
	// instance stands for the call with its operands and memory, if it is repeatable.
	instance Number
}

// Effects returns those of the call v, and the class that it initialises first,
// if that is known.
func (n *Numbering) Effects(v mir.Value) (*Effects, link.Type) {
	c := &n.calls[n.values[v].call]
	return c.effects, c.owner
}

func (n *Numbering) lookUp(in *mir.Inst, receiver link.Type) (*Effects, link.Type) {
	if n.World == nil {
		if m := in.Method(); m != 0 && in.Call == mir.Static {
			return &Unknown, n.f.Program.Method(m).Class
		}
		return &Unknown, 0
	}
	return n.World.Effects(n.f, in, receiver)
}

func (n *Numbering) call(v mir.Value, in *mir.Inst) Number {
	args := n.f.Args(v)
	var receiver link.Type
	if in.Call.HasReceiver() {
		n.dereference(n.Number(args[0]))
		if in.Call != mir.Direct {
			receiver = n.ExactClass(n.Number(args[0]))
		}
	}
	if in.Flags&mir.Constructs != 0 {
		n.record(n.Number(args[0]), done, 0, n.at)
	}
	e, owner := n.lookUp(in, receiver)
	if owner != 0 {
		n.initialise(v, owner)
	}
	if e.NoReturn && n.stuck == mir.NoValue {
		n.stuck = v
	}
	initialises := e.Initialises != 0 && !n.IsInitialised(e.Initialises, n.at)
	c := callee{effects: e, owner: owner}
	if e.Repeatable && !initialises {
		c.instance = n.instance(in, args, e)
		n.record(c.instance, done, 0, n.at)
	}
	n.values[v].call, n.calls = int32(len(n.calls)), append(n.calls, c)

	result := n.resolveResult(e.Result, args)
	n.apply(v, args, e, initialises)
	for _, t := range e.Ensures {
		if t != 0 {
			n.learnInitialised(t)
		}
	}
	switch {
	case in.Type == mir.Void:
		return NoNumber
	case result == NoNumber && c.instance != NoNumber:
		result = c.instance
		n.infos[result].class = n.trusted(in.Class)
	case result == NoNumber:
		result = n.Opaque(v, n.at.Time)
		if e.Result.From == FromFresh {
			n.allocate(v, result, unknownContents)
		}
	}
	if e.Result.NonNull && result == Number(v) {
		n.nonNull(result)
	} else if e.Result.NonNull {
		n.dereference(result)
	}
	return result
}

// apply does to the state and the facts what a call does by the time it returns.
func (n *Numbering) apply(v mir.Value, args []mir.Value, e *Effects, initialises bool) {
	for i, a := range args {
		if e.Escapes.Has(i) {
			n.escape(n.Number(a))
		}
		if e.NonNull.Has(i) {
			n.dereference(n.Number(a))
		}
	}
	if initialises {
		n.barrier(v)
	} else if !e.Writes.IsEmpty() {
		n.clobber(v, &e.Writes)
	}
	if e.Modifies == 0 {
		return
	}
	for i, a := range args {
		if e.Modifies.Has(i) {
			n.modify(v, n.Number(a), &e.ArgWrites)
		}
	}
	for _, s := range e.Stores {
		_, kind := mir.Shape(n.f.Program.Field(s.Field).Type)
		n.write(v, n.field(n.Number(args[0]), s.Field, kind), n.narrow(n.resolveResult(s.Value, args), kind))
	}
}

// resolveResult returns the caller's number for a callee's value, or NoNumber.
func (n *Numbering) resolveResult(r Result, args []mir.Value) Number {
	object := NoNumber
	switch r.From {
	case FromConst:
		return n.Constant(r.Wide, r.Const)
	case FromArg:
		return n.Number(args[r.Arg])
	case FromField:
		object = n.Number(args[r.Arg])
		fallthrough
	case FromStatic:
		_, kind := mir.Shape(n.f.Program.Field(r.Field).Type)
		return n.read(n.field(object, r.Field, kind))
	}
	return NoNumber
}

// instance numbers a repeatable call by its target, its operands and the latest
// event that may have written what it reads.
func (n *Numbering) instance(in *mir.Inst, args []mir.Value, e *Effects) Number {
	var since Time
	if !e.Reads.IsEmpty() {
		since = n.lastWrite(&e.Reads)
	}
	op := operator(mir.Invoke, 0, uint8(in.Call))
	x, _ := n.intern(Key{Op: op, A: Number(in.Index), B: Number(in.Sym), C: Number(since)}, since)
	for _, a := range args {
		x, _ = n.intern(Key{Op: op | 1<<31, A: x, B: n.Number(a)}, max(n.Born(x), n.Born(n.Number(a))))
	}
	return x
}

func (n *Numbering) lastWrite(read *Clobbers) Time {
	for i, steps := n.state.Last, 0; ; i, steps = n.events[i].prev, steps+1 {
		e := &n.events[i]
		var written Clobbers
		n.addWrites(&written, e)
		if e.what == reset || written.Meets(read) || steps >= walkLimit && e.depth%walkLimit == 0 {
			return e.time
		}
	}
}

func (n *Numbering) addWrites(set *Clobbers, e *event) {
	switch e.what {
	case allocated:
	case stored:
		set.add(e.loc)
	default:
		set.Merge(&n.sets[e.set])
	}
}

// Interrupted returns the state in which a handler starts if the instruction
// that the Try at the end of b guards throws. The state is that at the end of b.
func (n *Numbering) Interrupted(b mir.BlockID, state State) State {
	v := n.f.Guarded(b)
	in := &n.f.Insts[v]
	n.state, n.at = state, n.Before(n.f.Blocks[b].Last)
	if in.Op == mir.Invoke || in.Op == mir.Throw {
		for _, a := range n.f.Args(v) {
			n.escape(n.Number(a))
		}
	}
	if in.Op == mir.Invoke || n.mayRunCode(in, n.at) {
		n.barrier(v)
	}
	return n.state
}

// mayRunCode reports whether an instruction other than a call may run other
// code, or see what another thread wrote.
func (n *Numbering) mayRunCode(in *mir.Inst, at Point) bool {
	switch in.Op {
	case mir.New:
		return !n.IsInitialised(in.Named(), at)
	case mir.GetStatic, mir.PutStatic:
		if in.Field() == 0 || !n.IsInitialised(n.f.Program.Field(in.Field()).Class, at) {
			return true
		}
	case mir.MonitorEnter, mir.ConstHandle, mir.ConstProto:
		return true
	}
	return in.Op.IsLoad() && in.Flags&mir.Volatile != 0
}
