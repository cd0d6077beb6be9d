package lvn

import (
	"math"

	"github.com/dexopt/dexopt/mir"
)

// A prover shows inequalities between ints on demand, by a bounded search
// through facts and definitions, in the manner of Bodík, Gupta and Sarkar's
// ABCD. Its inequalities are those of mathematics, so it steps through an
// addition only in the direction in which wrapping is harmless or impossible.
type prover struct {
	*Numbering
	at    Point
	steps int
}

const (
	proofDepth = 5
	proofSteps = 200
)

func (n *Numbering) inBounds(index, length Number, at Point) bool {
	return n.Proves(Claim{index, mir.Ge, n.zero}, at) && n.Proves(Claim{index, mir.Lt, length}, at)
}

// AtMost reports whether x ≤ y + c at a point.
func (n *Numbering) AtMost(x, y Number, c int64, at Point) bool {
	p := prover{n, at, proofSteps}
	return p.atMost(x, y, c, proofDepth)
}

func (p *prover) atMost(x, y Number, c int64, depth int) bool {
	if x == y {
		return c >= 0
	}
	if int64(p.BoundsAt(x, p.at).Hi) <= int64(p.BoundsAt(y, p.at).Lo)+c {
		return true
	}
	if p.steps--; depth == 0 || p.steps < 0 {
		return false
	}
	if base, k := p.Offset(x); k != 0 && (k > 0 || p.cannotWrap(base, k)) && p.atMost(base, y, c-k, depth-1) {
		return true
	}
	if base, k := p.Offset(y); k != 0 && (k < 0 || p.cannotWrap(base, k)) && p.atMost(x, base, c+k, depth-1) {
		return true
	}
	for f := range p.factsAt(x, p.at) {
		if f.cond&^mir.Le == 0 && p.atMost(f.other, y, c+slack(f.cond), depth-1) {
			return true
		}
	}
	for f := range p.factsAt(y, p.at) {
		if f.cond&^mir.Ge == 0 && p.atMost(x, f.other, c+slack(f.cond), depth-1) {
			return true
		}
	}
	return p.byDefinition(x, y, c, depth-1)
}

func slack(cond mir.Cond) int64 {
	if cond&mir.Eq == 0 {
		return 1
	}
	return 0
}

func (p *prover) cannotWrap(x Number, k int64) bool {
	b := p.BoundsAt(x, p.at)
	return int64(b.Lo)+k >= math.MinInt32 && int64(b.Hi)+k <= math.MaxInt32
}

// byDefinition bounds x by an operand of the operation that made it, or y from
// below by its being a difference.
func (p *prover) byDefinition(x, y Number, c int64, depth int) bool {
	natural := func(x Number) bool { return p.BoundsAt(x, p.at).Lo >= 0 }
	if k := p.table.Key(y); k.Op == operator(mir.Sub, mir.Int, 0) && natural(k.B) && natural(k.A) {
		if bits, ok := p.Const(x); ok && p.atMost(k.B, k.A, c-bits, depth) {
			return true
		}
	}
	k := p.table.Key(x)
	if mir.Type(k.Op>>8) != mir.Int {
		return false
	}
	switch mir.Op(k.Op) {
	case mir.And:
		return natural(k.A) && p.atMost(k.A, y, c, depth) || natural(k.B) && p.atMost(k.B, y, c, depth)
	case mir.Rem:
		return natural(k.B) && p.atMost(k.B, y, c+1, depth)
	case mir.Shr, mir.Ushr:
		return natural(k.A) && p.atMost(k.A, y, c, depth)
	case mir.Div:
		return natural(k.A) && natural(k.B) && p.atMost(k.A, y, c, depth)
	case mir.Sub:
		least := int64(p.BoundsAt(k.B, p.at).Lo)
		return least >= 0 && p.BoundsAt(k.A, p.at).Lo >= -1 && p.atMost(k.A, y, c+least, depth)
	}
	return false
}
