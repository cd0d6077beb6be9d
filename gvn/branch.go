package gvn

import (
	"github.com/dexopt/dexopt/lvn"
	"github.com/dexopt/dexopt/mir"
)

// A thread is a path that settles a branch: coming from one block, the branch
// at the end of a join always goes to one successor.
type thread struct{ from, join, to mir.BlockID }

// findThreads looks at the joins that do nothing but branch. Loop heads are
// left alone, since a way round one would make the loop irreducible.
func (r *Rewriter) findThreads() {
	a, f := r.a, r.f
	r.threads = r.threads[:0]
	for _, b := range r.g.Order {
		preds := f.Preds(b)
		if len(preds) < 2 || !a.Reachable(b) || a.blocks[b].only != mir.Entry || r.g.IsHead(b) || r.g.Nodes[b].Irreducible || !r.onlyBranches(b) {
			continue
		}
		for i, p := range preds {
			if !a.Takes(p, b) || f.Terminator(p).Op != mir.Goto {
				continue
			}
			onEdge := func(v mir.Value) lvn.Number {
				if v = f.Original(v); f.Insts[v].Op == mir.Phi && f.Insts[v].Block == b {
					v = f.Arg(v, i)
				}
				return a.Number(v)
			}
			if to := a.outcome(f.Blocks[b].Last, onEdge, lvn.End(p)); to != mir.Entry && len(f.Preds(to)) == 1 {
				r.threads = append(r.threads, thread{p, b, to})
			}
		}
	}
}

func (r *Rewriter) onlyBranches(b mir.BlockID) bool {
	f := r.f
	v := f.Blocks[b].First
	for in := &f.Insts[v]; in.Op == mir.Phi || in.Op == mir.Const || in.Op == mir.Copy && in.Flags&mir.Pinned == 0; in = &f.Insts[v] {
		v = in.Next
	}
	return f.Insts[v].Op == mir.If || f.Insts[v].Op == mir.Switch
}

// keepsToItself reports whether only b uses the values that b defines, so that
// a path may go round it.
func (r *Rewriter) keepsToItself(b mir.BlockID) bool {
	f, outside := r.f, 0
	for v := f.Blocks[b].First; v != mir.NoValue; v = f.Insts[v].Next {
		outside += int(r.values[v].uses)
		for _, a := range f.Args(v) {
			if f.Insts[a].Block == b && f.Insts[v].Op != mir.Phi {
				outside--
			}
		}
	}
	return outside == 0
}

// simplifyBranches makes the changes to edges that the other steps have
// decided on, and reports whether they joined or parted any paths.
func (r *Rewriter) simplifyBranches() (again bool) {
	a, f := r.a, r.f
	for _, b := range r.unguarded {
		f.Jump(b, f.Succs(b)[0])
	}
	changed := len(r.unguarded) > 0
	if a.hasDeadEdges {
		for _, b := range r.g.Order {
			if only := a.blocks[b].only; only != mir.Entry && a.Reachable(b) {
				r.log(DecidedBranch, f.Blocks[b].Last, mir.NoValue)
				f.Jump(b, only)
			}
		}
		changed = true
	}
	for i, movable := 0, false; i < len(r.threads); i++ {
		t := r.threads[i]
		if i == 0 || t.join != r.threads[i-1].join {
			movable = r.keepsToItself(t.join)
		}
		if movable {
			r.log(ThreadedBranch, f.Blocks[t.join].Last, mir.NoValue)
			f.Jump(t.from, t.to)
			changed, again = true, true
		}
	}
	if !changed {
		return false
	}
	reached := 0
	for _, b := range r.g.Order {
		if a.Reachable(b) {
			reached++
		}
	}
	r.g.Analyze(f)
	for _, b := range r.g.Order {
		for len(f.Preds(b)) == 1 && f.Insts[f.Blocks[b].First].Op == mir.Phi {
			f.Become(f.Blocks[b].First, mir.Copy, f.Arg(f.Blocks[b].First, 0))
		}
	}
	return again || len(r.g.Order) < reached
}
