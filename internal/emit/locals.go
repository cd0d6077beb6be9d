package emit

import (
	"cmp"
	"slices"

	"github.com/dexopt/dexopt/dex"
	"github.com/dexopt/dexopt/internal/buf"
	"github.com/dexopt/dexopt/mir"
	"github.com/dexopt/dexopt/ssa"
)

// A localsBuilder rewrites a method's table of local variables. A variable is
// listed in a register only while that register certainly holds the value that
// the variable had at that place in the input; where its value is gone, so is it.
//
// It replays the input in the order of its pcs, which is the order of the
// values, and walks through each block's output alongside.
type localsBuilder struct {
	e        *Emitter
	names    []dex.LocalEvent // the parameters, then the variables that the input starts
	named    []int32          // by input register: one more than its variable in names
	held     []mir.Value      // by input register
	open     []int32          // by input register: where in the output its variable got its value
	active   []uint32         // the input registers that have a variable
	steady   []bool           // by input register: a parameter that needs no following
	followed []bool           // by input register
	written  []bool           // by output register
	stays    []stay
	latest   []int32 // by variable: one more than its latest stay
	params   int
	order    []uint64
	sorted   []dex.LocalEvent

	block  mir.BlockID
	cursor int32 // in the block's output
}

// A stay is a stretch of the output in which a register holds a variable.
type stay struct {
	reg      uint32
	from, to uint32
	name     int32
}

// place orders stays by register and start. The empty one with which a parameter starts comes first.
func (s stay) place() uint64 { return uint64(s.reg)<<33 | uint64(s.from)<<1 | uint64(min(s.to, 1)) }

func (l *localsBuilder) build(e *Emitter, builder *ssa.Builder, events []dex.LocalEvent) []dex.LocalEvent {
	f := e.f
	l.e, l.names, l.active, l.stays, l.latest = e, l.names[:0], l.active[:0], l.stays[:0], l.latest[:0]
	l.written = buf.Zeroed(l.written, int(e.Code.Registers))
	for i := range e.insns {
		if in := &e.insns[i]; in.writes > 0 && in.Op != dex.CheckCast {
			l.written[in.A], l.written[in.A+uint16(in.writes)-1] = true, true
		}
	}
	old := e.debug.old.Locals
	registers := int(f.Source.Registers)
	l.named, l.held, l.open = buf.Zeroed(l.named, registers), buf.Zeroed(l.held, registers), buf.Raw(l.open, registers)
	if l.declareParameters(); len(old) == 0 && len(l.active) == 0 {
		return events
	}

	l.followed = buf.Zeroed(l.followed, registers)
	for _, reg := range l.active {
		l.follow(reg)
	}
	for _, event := range old {
		l.follow(event.Reg)
	}
	l.block = mir.NoBlock
	for v := mir.Value(1); int(v) < builder.Lowered(); v++ {
		in := &f.Insts[v]
		if in.Block != l.block {
			l.enter(in.Block, builder)
		}
		if len(old) > 0 && old[0].PC <= in.PC {
			l.advance(in.PC)
		}
		for ; len(old) > 0 && old[0].PC <= in.PC && in.Block != mir.Entry; old = old[1:] {
			if event := old[0]; int(event.Reg) < registers && l.steady[event.Reg] {
				event.Reg = uint32(e.Code.Registers - f.Source.Registers + uint16(event.Reg))
				events = append(events, event)
			} else {
				l.apply(event)
			}
		}
		if in.Flags&mir.InRegister != 0 && l.followed[in.Reg] {
			l.assign(v)
		}
	}
	l.enter(mir.NoBlock, builder)
	return l.events(events)
}

// follow marks the registers a write to which can change what reg holds.
func (l *localsBuilder) follow(reg uint32) {
	for r := max(int(reg)-1, 0); r <= int(reg)+1 && r < len(l.followed); r++ {
		l.followed[r] = true
	}
}

// declareParameters starts to follow the parameters, except those whose
// registers are written neither in the input nor in the output. What the input
// says of those holds as it is.
func (l *localsBuilder) declareParameters() {
	e, f, names := l.e, l.e.f, l.e.debug.old.Params
	l.steady = buf.Zeroed(l.steady, len(l.named))
	for v := mir.Value(1); f.Insts[v].Op == mir.Param; v++ {
		home := e.Code.Registers - f.Source.Registers + f.Insts[v].Reg
		l.steady[f.Insts[v].Reg] = !slices.Contains(l.written[home:int(home)+f.Insts[v].Type.Width()], true)
		name := dex.LocalEvent{Reg: uint32(home), Name: dex.NoIndex, Signature: dex.NoIndex}
		if v != f.This() && len(names) > 0 {
			name.Name, name.Type, names = names[0], dex.TypeID(f.Insts[v].Index), names[1:]
		}
		l.names = append(l.names, name)
	}
	l.params = len(l.names)
	body, first := f.Insts[l.params+1:], int(f.Source.Registers-f.Source.Ins)
	for i := range body {
		if in := &body[i]; int(in.Reg)+1 >= first && in.Flags&mir.InRegister != 0 {
			clear(l.steady[in.Reg : int(in.Reg)+in.Type.Width()])
			if in.Reg > 0 && l.steady[in.Reg-1] && l.isWideParameter(in.Reg-1) {
				l.steady[in.Reg-1] = false
			}
		}
	}
	for _, event := range e.debug.old.Locals {
		if event.PC > 0 && int(event.Reg) < len(l.steady) {
			l.steady[event.Reg] = false
		}
	}
	for i, name := range l.names {
		if reg := uint32(f.Insts[i+1].Reg); !l.steady[reg] {
			l.start(reg, int32(i+1))
			l.stays = append(l.stays, stay{reg: name.Reg, name: int32(i + 1)}) // it starts in its home by itself
		}
	}
}

func (l *localsBuilder) isWideParameter(reg uint16) bool {
	return slices.ContainsFunc(l.e.f.Insts[1:l.params+1], func(in mir.Inst) bool { return in.Reg == reg && in.Type.IsWide() })
}

func (l *localsBuilder) start(reg uint32, name int32) {
	l.named[reg], l.open[reg], l.active = name, l.cursor, append(l.active, reg)
}

func (l *localsBuilder) apply(event dex.LocalEvent) {
	reg := event.Reg
	if int(reg) >= len(l.named) {
		return
	}
	if l.named[reg] != 0 {
		l.close(reg, l.cursor, false)
		i := slices.Index(l.active, reg)
		l.named[reg], l.active = 0, slices.Delete(l.active, i, i+1)
	}
	switch {
	case event.Restart:
		for i := range l.params {
			if uint32(l.e.f.Insts[i+1].Reg) == reg {
				l.start(reg, int32(i+1))
			}
		}
	case event.Start:
		l.names = append(l.names, event)
		l.start(reg, int32(len(l.names)))
	}
}

func (l *localsBuilder) enter(b mir.BlockID, builder *ssa.Builder) {
	if end := l.end(); end >= 0 {
		for _, reg := range l.active {
			l.close(reg, end, true)
		}
	}
	if l.block = b; b == mir.NoBlock || !l.e.g.Reachable(b) || l.e.blocks[b].refs == 0 || l.e.blocks[b].shared {
		l.cursor = -1
		return
	}
	copy(l.held, builder.AtStart(b))
	l.cursor = l.e.blocks[b].insns.from
	if b == mir.Entry {
		for v := mir.Value(1); l.e.f.Insts[v].Op == mir.Param; v++ {
			l.held[l.e.f.Insts[v].Reg] = v
		}
	}
	for _, reg := range l.active {
		l.open[reg] = l.cursor
	}
}

func (l *localsBuilder) end() int32 {
	if l.block == mir.NoBlock || l.cursor < 0 {
		return -1
	}
	return l.e.blocks[l.block].insns.to
}

// advance moves the cursor past the output for the instructions before a pc.
func (l *localsBuilder) advance(pc uint32) {
	for e, end := l.e, l.end(); l.cursor < end && e.f.Insts[e.insns[l.cursor].origin].PC < pc; {
		l.cursor++
	}
}

func (l *localsBuilder) assign(v mir.Value) {
	in := &l.e.f.Insts[v]
	if in.Op == mir.Param || l.cursor < 0 {
		return
	}
	for reg := max(int(in.Reg)-1, 0); reg < int(in.Reg)+in.Type.Width(); reg++ {
		if l.named[reg] != 0 && (reg >= int(in.Reg) || l.e.f.Insts[l.held[reg]].Type.IsWide()) {
			l.advance(in.PC + 1)
			l.close(uint32(reg), l.cursor, false)
			l.open[reg] = l.cursor
		}
	}
	ssa.Write(l.e.f, l.held, v)
}

// close records where the value of an input register has been since it was opened.
func (l *localsBuilder) close(reg uint32, until int32, toBlockEnd bool) {
	e, from, v := l.e, l.open[reg], l.held[reg]
	if l.block == mir.NoBlock || l.cursor < 0 || v == mir.NoValue || from == until && !toBlockEnd {
		return
	}
	out := &e.blocks[l.block]
	pc := func(i int32) uint32 {
		if i == out.insns.to {
			return out.exitPC
		}
		return e.insns[i].pc
	}
	s := stay{from: pc(from), to: pc(until), name: l.named[reg]}
	if toBlockEnd {
		s.to = out.endPC
	}
	origin := out.origin
	if from < out.insns.to {
		origin = e.insns[from].origin
	}
	where := l.locate(v, origin)
	if where < 0 || s.from == s.to {
		return
	}
	for i, width := from, e.f.Insts[v].Type.Width(); i < until; i++ {
		if in := &e.insns[i]; int(in.A) < where+width && where < int(in.A)+int(in.writes) && in.writes > 0 && in.Op != dex.CheckCast {
			s.to = in.pc + uint32(in.Op.Size())
			break
		}
	}
	if input := where + len(l.steady) - len(l.written); where >= int(e.Code.Registers-e.Code.Ins) && l.steady[input] {
		return // the parameter keeps its register
	}
	s.reg = uint32(where)
	l.latest = buf.Extend(l.latest, len(l.names)+1)
	if i := l.latest[s.name] - 1; i >= 0 && l.stays[i].reg == s.reg && l.stays[i].to == s.from {
		l.stays[i].to = s.to
		return
	}
	l.stays = append(l.stays, s)
	l.latest[s.name] = int32(len(l.stays))
}

// locate returns a register that holds v just before an instruction, or -1.
func (l *localsBuilder) locate(v, before mir.Value) int {
	e := l.e
	for ; ; v = e.f.Arg(v, 0) {
		if e.f.Insts[v].Op == mir.Param {
			if home := e.name(e.homeOf(e.webOf(v))); !slices.Contains(l.written[home:int(home)+e.f.Insts[v].Type.Width()], true) || e.f.Insts[before].Block == mir.Entry {
				return int(home)
			}
		}
		if e.isLive(v, e.live.Read(before)) {
			return int(e.name(int(e.webOf(v).reg)))
		}
		if e.f.Insts[v].Op != mir.Copy {
			return -1
		}
	}
}

// events joins adjacent stays and turns them into starts and ends. A register
// can have one variable at a time; the one that was there first keeps it.
func (l *localsBuilder) events(events []dex.LocalEvent) []dex.LocalEvent {
	slices.SortFunc(l.stays, func(a, b stay) int {
		if x, y := a.place(), b.place(); x != y {
			return cmp.Compare(x, y)
		}
		return int(a.name - b.name)
	})
	size := l.e.blocks[l.e.layout[len(l.e.layout)-1]].endPC
	for i := 0; i < len(l.stays); {
		s := l.stays[i]
		implicit := s.to == 0
		for i++; i < len(l.stays) && l.stays[i].reg == s.reg; i++ {
			if next := l.stays[i]; next.name == s.name && next.from <= s.to {
				s.to = max(s.to, next.to)
			} else if next.from >= s.to && (next.from > s.to || !l.continues(i, s)) {
				break
			}
		}
		start := l.names[s.name-1]
		if !implicit && start.Name == dex.NoIndex {
			continue
		}
		if !implicit {
			start.PC, start.Reg, start.Start = s.from, s.reg, true
			events = append(events, start)
		}
		if s.to < size {
			events = append(events, dex.LocalEvent{PC: s.to, Reg: s.reg})
		}
	}
	l.order = l.order[:0]
	for i, event := range events {
		l.order = append(l.order, uint64(event.PC)<<32|uint64(i))
	}
	slices.Sort(l.order)
	l.sorted = l.sorted[:0]
	for _, key := range l.order {
		l.sorted = append(l.sorted, events[uint32(key)])
	}
	return append(events[:0], l.sorted...)
}

// continues reports whether s goes on in one of the stays that start where stay i does.
func (l *localsBuilder) continues(i int, s stay) bool {
	for ; i < len(l.stays) && l.stays[i].reg == s.reg && l.stays[i].from == s.to; i++ {
		if l.stays[i].name == s.name {
			return true
		}
	}
	return false
}
