package dex

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// returning is the body of a static method that returns n, after some nops.
func returning(n int64, nops int) []byte {
	c := Code{Registers: 1, Insns: make(Units, 2*nops).Append(&Insn{Op: Const4, Lit: n}).Append(&Insn{Op: Return})}
	return c.Append(nil)
}

// lineTable is a debug item with n positions, and so of 3+n bytes.
func lineTable(n int) []byte {
	return (&Debug{Positions: slices.Repeat([]Position{{0, 1}}, n)}).Append(nil)
}

func TestRewriteKeepsEverything(t *testing.T) {
	for _, name := range []string{"shapes", "hidden", "triplets"} {
		t.Run(name, func(t *testing.T) {
			data := fixture(t, name)
			im := parse(t, data)
			same, reencoded := rewrite(t, im), rewrite(t, im, reencode(im)...)
			assert.Equal(t, fixture(t, name), data, "the input is untouched")
			assert.LessOrEqual(t, len(same), len(data))
			assert.Equal(t, same, rewrite(t, parse(t, same)))
			requireSame(t, im, same)
			requireSame(t, im, reencoded)
			requireValid(t, same, reencoded)
		})
	}
}

// Putting the code first and growing it moves every section that is linked to.
func TestRewriteRelocates(t *testing.T) {
	data := fixture(t, "shapes")
	im := parse(t, moveBefore(t, data, codeItems, stringData))
	c := readCode(t, im.Files[0], "run")
	original := Edit{Method: method(t, im.Files[0], "run"), Code: c.Append(nil)}
	c.Insns = append(make(Units, 1<<15), c.Insns...)
	grown := rewrite(t, im, []Edit{{Method: original.Method, Code: c.Append(nil)}})
	assert.Equal(t, c.Insns, readCode(t, parse(t, grown).Files[0], "run").Insns)
	restored := rewrite(t, parse(t, grown), []Edit{original})
	assert.Equal(t, im.data, restored)
	requireValid(t, grown, restored)
	assert.Equal(t, baksmali(t, data), baksmali(t, restored))
}

func TestClassDataBeforeCode(t *testing.T) {
	im := parse(t, moveBefore(t, fixture(t, "triplets"), classData, codeItems))
	f := im.Files[0]
	require.Less(t, f.sections[classData].off, f.sections[codeItems].off)
	assert.Equal(t, im.data, rewrite(t, im))

	// The later offsets cross 1<<14, where their encoding gets longer.
	var outs [][]byte
	for nops := (1<<14-int(f.Methods[2].CodeOff))/2 - 4; len(outs) < 20; nops++ {
		outs = append(outs, rewrite(t, im, []Edit{{Code: returning(1, nops)}}))
		got := parse(t, outs[len(outs)-1]).Files[0]
		assert.Equal(t, nops+2, readCode(t, got, "a").Insns.Len())
		assert.Equal(t, readCode(t, f, "b").Insns, readCode(t, got, "b").Insns)
		assert.Equal(t, readCode(t, f, "c").Insns, readCode(t, got, "c").Insns)
	}
	requireValid(t, outs[0], outs[len(outs)-1])
}

// sharedTriplets returns a file whose three methods have one code item.
func sharedTriplets(t testing.TB) []byte {
	f := open(t, "triplets")
	data := slices.Clone(f.data)
	members := data[f.Classes[0].methodsOff:][:0]
	for i, m := range f.Methods {
		members = appendUleb(append(members, byte(min(i, 1)), byte(m.Access)), f.Methods[0].CodeOff)
	}
	return resum(data)
}

func TestSharing(t *testing.T) {
	plain, shared := parse(t, fixture(t, "triplets")), parse(t, sharedTriplets(t))
	two, lines := returning(2, 0), lineTable(1)
	for name, c := range map[string]struct {
		im          *Image
		edits       []Edit
		code, debug string // per method, whether it shares
		items       [2]uint32
	}{
		"unused items go":    {shared, nil, "yyy", "---", [2]uint32{1, 0}},
		"copy on write":      {shared, []Edit{{1, two, nil}}, "y-y", "---", [2]uint32{2, 0}},
		"edit to the same":   {shared, []Edit{{1, returning(1, 0), nil}}, "yyy", "---", [2]uint32{1, 0}},
		"equal edits":        {shared, []Edit{{2, two, lines}, {0, two, lines}, {1, two, lines}}, "yyy", "yyy", [2]uint32{1, 1}},
		"debug info differs": {shared, []Edit{{0, two, lines}, {1, two, lineTable(2)}, {2, two, lines}}, "y-y", "y-y", [2]uint32{2, 2}},
		"never shared":       {plain, []Edit{{0, two, lines}, {1, two, lines}}, "---", "yy-", [2]uint32{3, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			out := rewrite(t, c.im, c.edits)
			f := parse(t, out).Files[0]
			for m := range f.Methods {
				assert.Equal(t, c.code[m] == 'y', f.Sharing().CodeShared(m), "code of %d", m)
				assert.Equal(t, c.debug[m] == 'y', f.Sharing().DebugShared(m), "debug info of %d", m)
			}
			for _, e := range c.edits {
				assert.EqualValues(t, e.Code[codeHeaderSize:], f.CodeUnits(f.Methods[e.Method].CodeOff))
			}
			assert.Equal(t, c.items, [2]uint32{f.sections[codeItems].count, f.sections[debugInfo].count})
			slices.Reverse(c.edits)
			assert.Equal(t, out, rewrite(t, c.im, c.edits))
			requireValid(t, out)
		})
	}
}

func TestReplacedDebugItemIsDropped(t *testing.T) {
	code := returning(1, 0)
	im := parse(t, fixture(t, "triplets"))
	im = parse(t, rewrite(t, im, []Edit{{0, code, lineTable(1)}, {1, code, lineTable(1)}, {2, code, lineTable(5)}}))
	f := parse(t, rewrite(t, im, []Edit{{0, code, lineTable(2)}, {1, code, nil}, {2, code, lineTable(3)}})).Files[0]
	assert.EqualValues(t, 3, f.sections[debugInfo].count)
	for name, want := range map[string]int{"a": 2, "b": 1, "c": 3} {
		var d Debug
		require.NoError(t, f.ReadDebug(readCode(t, f, name).DebugOff, 2, &d))
		assert.Len(t, d.Positions, want)
	}
	requireValid(t, f.data)
}

func TestStrayDebugOffsetSurvives(t *testing.T) {
	f := open(t, "triplets")
	le.PutUint32(f.data[f.Methods[0].CodeOff+codeDebugField:], 0xdeadbeef)
	out := parse(t, rewrite(t, parse(t, resum(f.data)))).Files[0]
	assert.EqualValues(t, uint32(0xdeadbeef), readCode(t, out, "a").DebugOff)
}

func TestHiddenAPIPadding(t *testing.T) {
	im := parse(t, fixture(t, "hidden"))
	f := im.Files[0]
	remainders := map[uint32]bool{}
	var outs [][]byte
	for n := range 4 {
		out := rewrite(t, im, []Edit{{0, readCode(t, f, "get").Append(nil), lineTable(n)}})
		got := parse(t, out).Files[0]
		end, flags := got.Classes[0].data.end, got.sections[hiddenAPI]
		assert.Equal(t, (end+3)&^3, flags.off)
		assert.Equal(t, make([]byte, flags.off-end), out[end:flags.off])
		assert.Equal(t, f.bytes(f.sections[hiddenAPI].span), got.bytes(flags.span))
		remainders[end%4], outs = true, append(outs, out)
	}
	assert.Len(t, remainders, 4)
	requireValid(t, outs...)
}

func TestContainer(t *testing.T) {
	triplets := fixture(t, "triplets")
	for name, data := range map[string][]byte{
		"separate":       container(t, triplets, fixture(t, "shapes")),
		"shared strings": shareStrings(t, container(t, triplets, triplets)),
	} {
		t.Run(name, func(t *testing.T) {
			im := parse(t, data)
			require.Len(t, im.Files, 2)
			assert.Equal(t, 41, im.Files[1].Version)
			same := rewrite(t, im)
			assert.LessOrEqual(t, len(same), len(data))
			requireSame(t, im, same)

			// The first part grows, so all of the second moves.
			out := parse(t, rewrite(t, im, []Edit{{1, returning(5, 9001), lineTable(2)}}, reencode(im)[1]))
			require.Len(t, out.Files, 2)
			assert.Equal(t, 9003, readCode(t, out.Files[0], "b").Insns.Len())
			assert.Equal(t, "Lq/Triplets;->b()I", out.Files[0].MethodName(out.Files[0].Methods[1].ID))
			requireSame(t, &Image{Files: []*File{out.Files[0], im.Files[1]}}, out.data)
			requireValid(t, unpack(out.Files[1]))
			if !out.Files[0].sameStrings(out.Files[1]) { // before 041, ids had to precede the data
				requireValid(t, unpack(out.Files[0]))
			}
		})
	}
}

func TestEveryVersionStays(t *testing.T) {
	for _, version := range []int{35, 37, 38, 39, 40} {
		data := fixture(t, "triplets")
		copy(data[4:], fmt.Sprintf("%03d", version))
		assert.Equal(t, version, parse(t, rewrite(t, parse(t, data))).Files[0].Version)
	}
}

func TestTrailingBytesStay(t *testing.T) {
	want := append(rewrite(t, parse(t, fixture(t, "triplets"))), "trailer"...)
	assert.Equal(t, want, rewrite(t, parse(t, want)))
}

func TestRewriteRefusesBadEdits(t *testing.T) {
	im := parse(t, fixture(t, "shapes"))
	code := returning(1, 0)
	for want, edits := range map[string][][]Edit{
		"the image has 1":    {nil, nil},
		"the file defines":   {{{-1, code, nil}}},
		"has no code":        {{{method(t, im.Files[0], "outside"), code, nil}}},
		"has two edits":      {{{0, code, nil}, {0, code, nil}}},
		"not one code item":  {{{0, code[:len(code)-1], nil}}},
		"not one debug item": {{{0, code, []byte{1, 0}}}},
	} {
		out, err := im.Rewrite(edits)
		assert.ErrorContains(t, err, want)
		assert.Nil(t, out)
	}
}
