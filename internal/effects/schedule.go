package effects

import (
	"iter"
	"slices"
	"sync/atomic"

	"github.com/dexopt/dexopt/dex"
	"github.com/dexopt/dexopt/dex/link"
	"github.com/dexopt/dexopt/mir"
)

// maxRecursion is the most methods that are solved together.
const maxRecursion = 32

// A callGraph has the exact calls between the methods with code, found by a
// glance at their opcodes.
type callGraph struct {
	t      *Table
	nodes  []node
	first  []int32 // by unit: the node of its first method
	edges  []int32
	levels int32
}

type node struct {
	Method
	from, to    int32 // its edges
	index, low  int32 // Tarjan's
	level       int32 // one more than the highest of its callees
	group       int32 // one more than the node that stands for its cycle
	hasCode     bool
	called      bool
	callsUnseen bool
	collects    bool
}

// New schedules the methods of a program.
func New(p *link.Program) *Table {
	t := &Table{p: p, core: map[*link.Unit][]coreID{}, written: make([]bool, p.NumTypes()), entries: make([]entry, p.NumMethods())}
	t.collectors, t.settled = map[Method]bool{}, make([]atomic.Uint32, p.NumTypes())
	g := callGraph{t: t}
	count := 0
	for _, unit := range p.Units {
		t.core[unit] = findCore(p, unit)
		g.first = append(g.first, int32(count))
		count += len(unit.File.Methods)
	}
	g.nodes, g.edges = make([]node, count), make([]int32, 0, 2*count)
	for u, unit := range p.Units {
		core := t.core[unit]
		for d := range unit.File.Methods {
			g.scan(&g.nodes[int(g.first[u])+d], Method{int32(u), int32(d)}, core)
		}
	}
	g.findLevels()
	g.makeTasks()
	return t
}

// references yields the opcode of each instruction, with the unit after
// its first, which is where a reference has its index.
func references(code dex.Units) iter.Seq2[dex.Opcode, int] {
	return func(yield func(dex.Opcode, int) bool) {
		for pc, size, end := 0, 0, code.Len()-1; pc < end; pc += size {
			op := dex.Opcode(code.At(pc))
			if size = max(op.Size(), 1); op == dex.Nop {
				size = max(code.PayloadSize(pc), 1)
			} else if !yield(op, int(code.At(pc+1))) {
				return
			}
		}
	}
}

func isCall(op dex.Opcode) bool {
	return op >= dex.InvokeVirtual && op <= dex.InvokeInterfaceRange && op.Valid()
}

func callOf(op dex.Opcode) mir.Call {
	return mir.Call((op - dex.InvokeVirtual) % (dex.InvokeVirtualRange - dex.InvokeVirtual))
}

func (g *callGraph) scan(n *node, m Method, core []coreID) {
	p := g.t.p
	unit := p.Units[m.Unit]
	def := &unit.File.Methods[m.Def]
	n.Method, n.hasCode, n.from = m, def.CodeOff != 0, int32(len(g.edges))
	if n.to = n.from; !n.hasCode {
		return
	}
	class, code := unit.Types[unit.File.Classes[def.Class].Type], unit.File.CodeUnits(def.CodeOff)
	var allocated [4]link.Type
	var stored, delegates, jumpsBack, makesOwn bool
	for op, index := range references(code) {
		switch {
		case op == dex.NewInstance && index < len(unit.Types):
			copy(allocated[1:], allocated[:])
			allocated[0], makesOwn = unit.Types[index], makesOwn || unit.Types[index] == class
		case op >= dex.Iput && op <= dex.IputShort:
			stored = true
		case op >= dex.Goto && op <= dex.IfLez:
			jumpsBack = true // or may: the order of the pcs no longer tells
		case isCall(op) && index < len(core):
			if core[index] != 0 {
				n.collects = n.collects || core[index]&^isStatic == coreID(collects)
				continue
			}
			call, id := callOf(op), unit.Methods[index]
			if id == 0 {
				n.callsUnseen = true
				continue
			}
			named, receiver := unit.Types[unit.File.Method(dex.MethodID(index)).Class], link.Type(0)
			if slices.Contains(allocated[:], named) {
				receiver = named
			}
			if call == mir.Direct && named == class && receiver == 0 && p.Method(id).Access&dex.AccConstructor != 0 {
				delegates = true
				g.t.written[class] = g.t.written[class] || stored && def.Access&dex.AccConstructor != 0
			}
			g.addCall(n, target(p, call, id, class, named, receiver))
		}
	}
	if stored && def.Access&dex.AccConstructor != 0 && def.Access&dex.AccStatic == 0 &&
		(delegates && (jumpsBack || unit.File.HasTries(def.CodeOff)) || makesOwn) {
		g.t.written[class] = true
	}
	n.to = int32(len(g.edges))
}

func (g *callGraph) addCall(n *node, id link.MethodID) {
	callee := g.t.p.Method(id)
	if id == 0 || callee.Unit < 0 || callee.Access&dex.AccSynchronized != 0 {
		n.callsUnseen = true
		return
	}
	to := g.first[callee.Unit] + callee.Def
	g.nodes[to].called = true
	g.t.entries[id].sites++
	g.edges = append(g.edges, to)
}

// findLevels is Tarjan's algorithm, without recursion: a chain of calls can be long.
func (g *callGraph) findLevels() {
	type frame struct{ node, edge int32 }
	var path []frame
	var open []int32
	count := int32(0)
	enter := func(i int32) {
		count++
		g.nodes[i].index, g.nodes[i].low = count, count
		path, open = append(path, frame{i, g.nodes[i].from}), append(open, i)
	}
	for root := range g.nodes {
		if n := &g.nodes[root]; n.index == 0 && n.called {
			enter(int32(root))
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			n := &g.nodes[top.node]
			if top.edge < n.to {
				callee := g.edges[top.edge]
				if top.edge++; g.nodes[callee].index == 0 {
					enter(callee)
				} else if g.nodes[callee].level == 0 {
					n.low = min(n.low, g.nodes[callee].index)
				}
				continue
			}
			if n.low == n.index {
				start := len(open) - 1
				for open[start] != top.node {
					start--
				}
				g.level(open[start:])
				open = open[:start]
			}
			if path = path[:len(path)-1]; len(path) > 0 {
				caller := &g.nodes[path[len(path)-1].node]
				caller.low = min(caller.low, n.low)
			}
		}
	}
}

// level places a strongly connected component. A cycle that calls unknown code
// is not worth a fixed point; it is cut, and the calls across the cut are unknown.
func (g *callGraph) level(component []int32) {
	first := &g.nodes[component[0]]
	solved := (len(component) > 1 || slices.Contains(g.edges[first.from:first.to], component[0])) &&
		len(component) <= maxRecursion && !slices.ContainsFunc(component, func(i int32) bool { return g.nodes[i].callsUnseen })
	highest := int32(0)
	for _, i := range slices.Backward(component) {
		n := &g.nodes[i]
		level := int32(1)
		for _, callee := range g.edges[n.from:n.to] {
			level = max(level, g.nodes[callee].level+1)
		}
		n.level, highest = level, max(highest, level)
	}
	for _, i := range component {
		if solved {
			g.nodes[i].level, g.nodes[i].group = highest, component[0]+1
		}
	}
	g.levels = max(g.levels, highest)
}

// makeTasks sorts the methods by level. Those that nobody calls exactly come last.
func (g *callGraph) makeTasks() {
	t := g.t
	var cycles []*node
	next := make([]int32, g.levels+3)
	for i := range g.nodes {
		n := &g.nodes[i]
		if n.level == 0 {
			n.level = g.levels + 1
		}
		if n.hasCode {
			next[n.level+1]++
		}
	}
	for level := 1; level < len(next); level++ {
		next[level] += next[level-1]
	}
	order := make([]*node, next[len(next)-1])
	place := func(n *node) {
		order[next[n.level]] = n
		next[n.level]++
	}
	for i := range g.nodes {
		if n := &g.nodes[i]; n.group != 0 {
			cycles = append(cycles, n)
		} else if n.hasCode {
			place(n)
		}
	}
	slices.SortStableFunc(cycles, func(a, b *node) int { return int(a.group - b.group) })
	for _, n := range cycles {
		place(n)
	}
	t.methods, t.starts, t.cyclic = make([]Method, len(order)), make([]int32, 0, len(order)+1), make([]bool, 0, len(order))
	for i, n := range order {
		if n.group == 0 || i == 0 || order[i-1].group != n.group {
			t.starts, t.cyclic = append(t.starts, int32(i)), append(t.cyclic, n.group != 0)
		}
		for _, callee := range g.edges[n.from:n.to] {
			n.collects = n.collects || g.nodes[callee].collects
		}
		if n.collects {
			t.collectors[n.Method] = true
		}
		if t.methods[i] = n.Method; n.called {
			t.entry(n.Method).task = int32(len(t.starts))
		}
	}
	t.starts = append(t.starts, int32(len(order)))
}
