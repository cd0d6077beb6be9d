package target

import "github.com/dexopt/dexopt/mir"

// Costs are in simple instructions. They only have to order the choices.
const (
	memoryCost   = 2
	multiplyCost = 3
	divideCost   = 20
	callCost     = 40
)

// Takes returns the registers that a value of a type occupies. One that is only
// ever bits, such as a constant, counts as an integer.
func (t *Target) Takes(typ mir.Type) Registers {
	switch {
	case typ == mir.Void:
		return Registers{}
	case typ == mir.Float || typ == mir.Double:
		return Registers{Float: 1}
	case typ.IsWide() && t.Bits == 32:
		return Registers{Core: 2}
	}
	return Registers{Core: 1}
}

// Reuses reports whether it is cheaper to keep an earlier value that equals v
// than to compute v again. Busy is the most registers that other values take
// at once, on the way from the one to the other.
//
// A value is always kept if there is room. Otherwise keeping it costs a spill
// and a reload, which only a dearer operation is worth.
func (t *Target) Reuses(f *mir.Func, v mir.Value, busy Registers) bool {
	takes := t.Takes(f.Insts[v].Type)
	if takes.Core > 0 && busy.Core+takes.Core <= t.Registers.Core || takes.Float > 0 && busy.Float+takes.Float <= t.Registers.Float {
		return true
	}
	words := takes.Core + takes.Float
	return t.cost(f, v, words) > 2*memoryCost*words
}

// cost is that of computing v, whose result takes so many registers.
func (t *Target) cost(f *mir.Func, v mir.Value, words int) int {
	switch in := &f.Insts[v]; {
	case in.Op == mir.Invoke || t.Needs(f, v)&RuntimeCall != 0:
		return callCost
	case in.Op == mir.Div || in.Op == mir.Rem || in.Op == mir.InstanceOf:
		return divideCost
	case in.Op == mir.Mul:
		return multiplyCost * words * words
	case in.Op == mir.GetStatic:
		return memoryCost * (words + 2) // by way of the method and the class
	case in.Op.IsLoad() || in.Op == mir.Length || in.Op == mir.ConstString || in.Op == mir.ConstClass:
		return memoryCost * words
	}
	return words
}
