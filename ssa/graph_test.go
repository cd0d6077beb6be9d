package ssa_test

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/dexopt/dexopt/mir"
	"github.com/dexopt/dexopt/ssa"
)

func TestSizes(t *testing.T) {
	assert.EqualValues(t, 32, unsafe.Sizeof(ssa.Node{}))
	assert.EqualValues(t, 8, unsafe.Sizeof(ssa.Use{}))
}

// randomGraph has any shape: irreducible, and with unreachable blocks.
func randomGraph(t *rapid.T) *mir.Func {
	f := new(mir.Func)
	f.Reset(nil, mir.Signature{})
	last := rapid.Int32Range(1, 12).Draw(t, "last")
	for range last {
		f.NewBlock(0)
	}
	for b := range mir.BlockID(last + 1) {
		f.Append(b, mir.Inst{Op: mir.Switch})
		for _, s := range rapid.SliceOfNDistinct(rapid.Int32Range(1, last), 1, min(3, int(last)), rapid.ID).Draw(t, "successors") {
			f.AddEdge(b, mir.BlockID(s))
		}
	}
	return f
}

// reach returns the blocks that a path from start gets to without entering avoid.
func reach(f *mir.Func, start, avoid mir.BlockID) map[mir.BlockID]bool {
	seen := map[mir.BlockID]bool{}
	var visit func(mir.BlockID)
	visit = func(b mir.BlockID) {
		if b != avoid && !seen[b] {
			seen[b] = true
			for _, s := range f.Succs(b) {
				visit(s)
			}
		}
	}
	visit(start)
	return seen
}

func dominates(f *mir.Func, a, b mir.BlockID) bool { return !reach(f, mir.Entry, a)[b] }

func TestDominatorsMatchTheirDefinition(t *testing.T) {
	var g ssa.Graph
	rapid.Check(t, func(t *rapid.T) {
		f := randomGraph(t)
		reachable := reach(f, mir.Entry, mir.NoBlock)
		g.Analyze(f)
		require.Len(t, g.Order, len(reachable))
		for _, b := range g.Order {
			require.True(t, reachable[b] && g.Reachable(b))
			require.False(t, slices.ContainsFunc(f.Preds(b), func(p mir.BlockID) bool { return !reachable[p] }))
			idom := mir.NoBlock
			for _, a := range g.Order {
				require.Equal(t, dominates(f, a, b), g.Dominates(a, b), "%v over %v", a, b)
				if a != b && g.Dominates(a, b) {
					idom = a
				}
				common := mir.NoBlock
				for _, c := range g.Order {
					if g.Dominates(c, a) && g.Dominates(c, b) {
						common = c
					}
				}
				require.Equal(t, common, g.CommonDominator(a, b))
			}
			require.Equal(t, idom, g.Nodes[b].Idom)
		}
	})
}

func TestLoopsMatchTheirDefinition(t *testing.T) {
	var g ssa.Graph
	rapid.Check(t, func(t *rapid.T) {
		f := randomGraph(t)
		g.Analyze(f)
		cyclic, depth := false, map[mir.BlockID]int32{}
		for _, head := range g.Order {
			latches := slices.DeleteFunc(slices.Clone(f.Preds(head)), func(p mir.BlockID) bool { return !dominates(f, head, p) })
			require.Equal(t, len(latches) > 0, g.IsHead(head))
			for _, p := range f.Preds(head) {
				cyclic = cyclic || reach(f, head, mir.NoBlock)[p]
			}
			for _, b := range g.Order {
				inLoop := slices.ContainsFunc(latches, func(p mir.BlockID) bool { return b == head || reach(f, b, head)[p] })
				require.Equal(t, inLoop, g.InLoop(b, head), "%v in %v", b, head)
				if inLoop {
					depth[b]++
				}
			}
		}
		require.Equal(t, cyclic, g.Cyclic)
		require.Equal(t, !isReducible(f, g.Order), g.Irreducible)
		for _, b := range g.Order {
			require.Equal(t, depth[b], g.Nodes[b].Depth)
		}
	})
}

// isReducible reports whether no cycle is left without the edges to dominators.
func isReducible(f *mir.Func, blocks []mir.BlockID) bool {
	for left := slices.Clone(blocks); len(left) > 0; {
		i := slices.IndexFunc(left, func(b mir.BlockID) bool {
			return !slices.ContainsFunc(f.Preds(b), func(p mir.BlockID) bool { return slices.Contains(left, p) && !dominates(f, b, p) })
		})
		if i < 0 {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	return true
}
