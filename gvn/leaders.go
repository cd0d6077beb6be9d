package gvn

import (
	"github.com/dexopt/dexopt/internal/buf"
	"github.com/dexopt/dexopt/mir"
)

// Leaders says, for a client that leaves the MIR as it is, which earlier value
// can stand in for each. Unlike a Rewriter, it does not ask whether ART's
// verifier would accept the exchange: machine code has no such types.
//
// It keeps its buffers from one method to the next. The zero value is ready; it
// is not safe for concurrent use.
type Leaders struct {
	leader  []mir.Value // by value
	earlier []mir.Value // by value that has no leader: the one before it with its number
	latest  []mir.Value // by number: the last of those
}

// Find finds the leaders in the method that a has just numbered.
func (l *Leaders) Find(a *Analysis) {
	f := a.f
	l.leader, l.earlier = buf.Zeroed(l.leader, len(f.Insts)), buf.Raw(l.earlier, len(f.Insts))
	l.latest = buf.Zeroed(l.latest, a.Len())
	for _, b := range a.g.Order {
		for v := f.Blocks[b].First; v != mir.NoValue && a.Reachable(b); v = f.Insts[v].Next {
			if f.Insts[v].Type == mir.Void {
				continue
			}
			x := a.Number(v)
			if l.leader[v] = l.search(a, l.latest[x], &f.Insts[v]); l.leader[v] == mir.NoValue {
				l.earlier[v], l.latest[x] = l.latest[x], v
			}
		}
	}
}

func (l *Leaders) search(a *Analysis, v mir.Value, in *mir.Inst) mir.Value {
	for left := maxLeaders; v != mir.NoValue && left > 0; v, left = l.earlier[v], left-1 {
		if def := &a.f.Insts[v]; in.Type&^def.Type == 0 && a.g.Dominates(def.Block, in.Block) {
			return v
		}
	}
	return mir.NoValue
}

// Of returns the leader of v: another value that has its number, can play all
// its roles, and is computed before it on every path. A leader has none of its
// own. Of returns NoValue if there is no such value.
func (l *Leaders) Of(v mir.Value) mir.Value { return l.leader[v] }
