package target_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dexopt/dexopt/dex/link"
	"github.com/dexopt/dexopt/mir"
	"github.com/dexopt/dexopt/mir/target"
)

func TestParse(t *testing.T) {
	for _, want := range target.All() {
		got, err := target.Parse(want.String())
		require.NoError(t, err)
		assert.Same(t, want, got)
	}
	_, err := target.Parse("mips")
	assert.EqualError(t, err, `unknown target "mips": want arm, arm64, x86 or x86_64`)
}

// single returns a constructor with one instruction, on an operand of some type.
func single(in mir.Inst, operand mir.Type) (*mir.Func, mir.Value) {
	f := new(mir.Func)
	f.Reset(link.Declare(nil), mir.Signature{Constructor: true})
	return f, f.Append(mir.Entry, in, f.Append(mir.Entry, mir.Inst{Op: mir.Param, Type: operand}))
}

func TestNeeds(t *testing.T) {
	const call, guard = "runtime_call", "overflow_guard"
	for name, c := range map[string]struct {
		in      mir.Inst
		operand mir.Type
		want    [4]string // arm, arm64, x86, x86_64
	}{
		"plain load":     {mir.Inst{Op: mir.GetStatic, Sym: 1, Kind: mir.KindWide}, 0, [4]string{}},
		"volatile load":  {mir.Inst{Op: mir.GetStatic, Sym: 1, Flags: mir.Volatile}, 0, [4]string{"fence_after", "acquire", "", ""}},
		"volatile store": {mir.Inst{Op: mir.PutStatic, Sym: 1, Flags: mir.Volatile}, 0, [4]string{"fence_before,fence_after", "release", "fence_after", "fence_after"}},
		"volatile long":  {mir.Inst{Op: mir.GetStatic, Sym: 1, Flags: mir.Volatile, Kind: mir.KindWide}, 0, [4]string{"fence_after,atomic_pair", "acquire", "atomic_pair", ""}},
		"unresolved":     {mir.Inst{Op: mir.GetField, Flags: mir.Volatile}, mir.Ref, [4]string{"fence_after,null_test," + call, "acquire,null_test," + call, "null_test," + call, "null_test," + call}},
		"constructor":    {mir.Inst{Op: mir.Return}, 0, [4]string{"store_fence", "store_fence", "", ""}},
		"virtual call":   {mir.Inst{Op: mir.Invoke, Call: mir.Virtual}, mir.Ref, [4]string{"null_fault", "null_fault", "null_fault", "null_fault"}},
		"direct call":    {mir.Inst{Op: mir.Invoke, Call: mir.Direct}, mir.Ref, [4]string{"null_test", "null_test", "null_test", "null_test"}},
		"int division":   {mir.Inst{Op: mir.Div, Type: mir.Int}, mir.Int, [4]string{call, "", guard, guard}},
		"long remainder": {mir.Inst{Op: mir.Rem, Type: mir.Long}, mir.Long, [4]string{call, "", call, guard}},
		"float division": {mir.Inst{Op: mir.Div, Type: mir.Float}, mir.Float, [4]string{}},
		"float rem":      {mir.Inst{Op: mir.Rem, Type: mir.Float}, mir.Float, [4]string{call, call, "", ""}},
		"double to long": {mir.Inst{Op: mir.Convert, Type: mir.Long}, mir.Double, [4]string{call, "", call, ""}},
		"long to float":  {mir.Inst{Op: mir.Convert, Type: mir.Float}, mir.Long, [4]string{call, "", "", ""}},
		"int to long":    {mir.Inst{Op: mir.Convert, Type: mir.Long}, mir.Int, [4]string{}},
		"long to int":    {mir.Inst{Op: mir.Convert, Type: mir.Int}, mir.Long, [4]string{}},
	} {
		for i, machine := range target.All() {
			assert.Equal(t, c.want[i], machine.Needs(single(c.in, c.operand)).String(), "%s on %s", name, machine)
		}
	}
}

func TestReuses(t *testing.T) {
	reuses := func(machine *target.Target, op mir.Op, typ mir.Type, busy int) bool {
		f, v := single(mir.Inst{Op: op, Type: typ}, typ)
		return machine.Reuses(f, v, target.Registers{Core: busy})
	}
	assert.True(t, reuses(target.X86, mir.Add, mir.Int, 6))
	assert.False(t, reuses(target.X86, mir.Add, mir.Int, 7))
	assert.False(t, reuses(target.X86, mir.Add, mir.Long, 6), "a long takes two")
	assert.True(t, reuses(target.X86_64, mir.Add, mir.Long, 7))
	assert.True(t, reuses(target.X86, mir.Add, mir.Float, 7), "the other bank is free")
	assert.True(t, reuses(target.X86, mir.Div, mir.Int, 7), "a division is worth a spill")
}
