package mapping

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// method makes a method of class "a" from pairs of new and old lines.
func method(name string, pairs ...uint32) Method {
	m := Method{Class: "La;", Name: name, Signature: "()V"}
	for i := 0; i < len(pairs); i += 2 {
		m.Lines = append(m.Lines, Line{pairs[i], pairs[i+1]})
	}
	return m
}

func compose(t testing.TB, input string, moved ...Method) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, Compose(&out, []byte(input), moved))
	return out.String()
}

const (
	version20   = `# {"id":"com.android.tools.r8.mapping","version":"2.0"}` + "\n"
	version22   = `# {"id":"com.android.tools.r8.mapping","version":"2.2"}` + "\n"
	synthesized = `      # {"id":"com.android.tools.r8.synthesized"}` + "\n"
	outline     = `      # {"id":"com.android.tools.r8.outline"}` + "\n"
	residual    = `      # {"id":"com.android.tools.r8.residualsignature","signature":"()V"}` + "\n"
	rewrite     = `      # {"id":"com.android.tools.r8.rewriteFrame","conditions":["throws(Ljava/lang/NullPointerException;)"],"actions":["removeInnerFrames(1)"]}` + "\n"
)

func callSite(rest string) string {
	return `      # {"id":"com.android.tools.r8.outlineCallsite","positions":` + rest + "}\n"
}

// cases give the members of class "a" before and after.
var cases = []struct {
	name, header, before string
	moved                []Method
	after                string
}{
	{"single original lines", version20,
		"    int field -> f\n    0:3:void run():10:10 -> f\n    4:9:void run():11:11 -> f\n    1:2:void other():5:6 -> g\n",
		[]Method{method("f", 0, 0, 1, 2, 2, 6, 5, 3)},
		"    int field -> f\n    0:1:void run():10:10 -> f\n    2:4:void run():11:11 -> f\n    5:9:void run():10:10 -> f\n    1:2:void other():5:6 -> g\n"},
	{"linear and implied original lines", version20,
		"    1:4:void run():20:23 -> f\n    5:6:void run() -> f\n",
		[]Method{method("f", 1, 2, 2, 4, 3, 6)},
		"    1:1:void run():21:21 -> f\n    2:2:void run():23:23 -> f\n    3:6:void run():6:6 -> f\n"},
	{"inlined frames and their notes", version20,
		"    2:5:int p.B.get():7:10 -> f\n    2:5:void run():30 -> f\n" + rewrite + "    6:6:void run():31:31 -> f\n" + synthesized,
		[]Method{method("f", 0, 3, 1, 6, 2, 5)},
		"    0:0:int p.B.get():8:8 -> f\n    0:0:void run():30 -> f\n" + rewrite + "    1:1:void run():31:31 -> f\n" + synthesized +
			"    2:6:int p.B.get():10:10 -> f\n    2:6:void run():30 -> f\n" + rewrite},
	{"the entry keeps its line", version20,
		"    0:3:void run():10:10 -> f\n    4:9:void run():11:11 -> f\n",
		[]Method{method("f", 3, 5)},
		"    0:2:void run():10:10 -> f\n    3:9:void run():11:11 -> f\n"},
	{"overlapping ranges", version20,
		"    5:6:void run():1:1 -> f\n    2:9:void run():2:2 -> f\n",
		[]Method{method("f", 1, 3, 2, 5)},
		"    1:1:void run():2:2 -> f\n    2:9:void run():1:1 -> f\n"},
	{"a vague range stays vague", version20,
		"    4:9:void run():10:11 -> f\n",
		[]Method{method("f", 1, 5, 2, 6)},
		"    1:1:void run():10:11 -> f\n    2:2:void run():10:11 -> f\n"},
	{"no ranges", version20,
		"    void run() -> f\n    void fixed():12:12 -> g\n",
		[]Method{method("f", 1, 4), method("g", 1, 4)},
		"    void run() -> f\n    1:1:void run():4:4 -> f\n    void fixed():12:12 -> g\n"},
	{"unmapped lines and methods", version20,
		"    1:2:void run():10:10 -> f\n",
		[]Method{method("f", 1, 7), {Class: "La;", Name: "g", Signature: "([[La;J)Lq/R;", Lines: []Line{{0, 3}}}},
		"    1:2:void f():7:7 -> f\n    0:0:q.R g(p.A[][],long):3:3 -> g\n"},
	{"nothing throws", version20, "    1:2:void run():10:10 -> f\n", []Method{method("f")}, "    1:2:void run():10:10 -> f\n"},
	{"notes about the method outlive their range", version22,
		"    2:2:void bridge(int):1:1 -> f\n" + residual + synthesized + "    3:4:void bridge(int):2:3 -> f\n",
		[]Method{method("f", 0, 3, 1, 4)},
		"    0:0:void bridge(int):2:2 -> f\n" + residual + synthesized + "    1:4:void bridge(int):3:3 -> f\n"},
	{"a caller and its outline move", version20,
		"    0:1:void shared():0:0 -> o\n" + outline + "    2:4:void shared():1:1 -> o\n" + outline +
			"    5:5:void run():0:0 -> f\n" + callSite(`{"0":6,"2":7}`) + "    6:6:void run():40:40 -> f\n    7:7:void run():41:41 -> f\n",
		[]Method{method("o", 0, 0, 1, 2), method("f", 7, 5)},
		"    0:0:void shared():0:0 -> o\n" + outline + "    1:4:void shared():1:1 -> o\n" + outline +
			"    7:7:void run():0:0 -> f\n" + callSite(`{"0":8,"1":9}`) + "    8:8:void run():40:40 -> f\n    9:9:void run():41:41 -> f\n"},
	{"one of two named outlines moves", version22,
		"    2:2:void one():0:0 -> o\n" + outline + "    2:2:void two():0:0 -> p\n" + outline +
			"    1:1:void run():0:0 -> f\n" + callSite(`{"2":3},"outline":"La;o()V"`) + "    2:2:void run():0:0 -> f\n" + callSite(`{"2":4},"outline":"La;p()V"`),
		[]Method{method("o", 1, 2)},
		"    1:2:void one():0:0 -> o\n" + outline + "    2:2:void two():0:0 -> p\n" + outline +
			"    1:1:void run():0:0 -> f\n" + callSite(`{"1":3},"outline":"La;o()V"`) + "    2:2:void run():0:0 -> f\n" + callSite(`{"2":4},"outline":"La;p()V"`)},
	{"an appended mapping keeps its header", version20,
		"    4:4:void run():1:1 -> f\n    5:5:void run():2:2 -> f\n# compiler: L8\n" + version22,
		[]Method{method("f", 1, 4)},
		"    1:5:void run():1:1 -> f\n# compiler: L8\n" + version22},
}

func inClass(header, members string) string {
	return header + "p.A -> a:\n" + members + "p.Z -> z:\n    1:1:void last():1:1 -> f\n"
}

func TestCompose(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			input, want := inClass(c.header, c.before), inClass(c.header, c.after)
			assert.Equal(t, want, compose(t, input, c.moved...))
			assert.Equal(t, input, compose(t, input))

			windows := byteOrderMark + strings.ReplaceAll(strings.TrimSuffix(input, "\n"), "\n", "\r\n")
			assert.Equal(t, want, compose(t, windows, c.moved...))
		})
	}
}

func TestComposeWithoutInput(t *testing.T) {
	const grinningFace = "\xed\xa0\xbd\xed\xb8\x80"
	assert.Equal(t, `# compiler: dexopt
a -> a:
    1:3:void <init>():5:5 -> <init>
    4:4:void <init>():2:2 -> <init>
p.😀 -> p.😀:
# {"id":"sourceFile","fileName":"Source\nFile"}
    0:0:int[] f(boolean):9:9 -> f
`, compose(t, "",
		Method{Class: "Lp/" + grinningFace + ";", Name: "f", Signature: "(Z)[I", SourceFile: "Source\nFile", Lines: []Line{{0, 9}}},
		method("<init>", 1, 5, 4, 2)))
}

func TestIDStaysAndHashFollows(t *testing.T) {
	input := "# compiler: R8\n# pg_map_id: 12ab\n# pg_map_hash: SHA-256 12ab34\n# more\np.A -> a:\n    1:4:void run():1:4 -> f\n"
	const body = "# more\np.A -> a:\n    1:4:void run():3:3 -> f\n"
	assert.Equal(t, fmt.Sprintf("# compiler: R8\n# pg_map_id: 12ab\n# pg_map_hash: SHA-256 %x\n%s", sha256.Sum256([]byte(body)), body),
		compose(t, input, method("f", 1, 3)))

	assert.Equal(t, "12ab", ID([]byte(input)))
	assert.Equal(t, "12ab", ID([]byte(byteOrderMark+"# pg_map_id: 12ab\r\n")))
	assert.Empty(t, ID([]byte("A -> a:\n# pg_map_id: 12ab\n")))
	assert.Equal(t, "12ab", ID([]byte("# compiler: R8\r# pg_map_id: 12ab\r")))
	assert.Empty(t, ID(nil))
}

func TestNotAMapping(t *testing.T) {
	for input, want := range map[string]string{
		"PK\x03\x04\x1b[2J":                    `line 1 is not part of an R8 or ProGuard mapping: "PK\x03\x04\x1b[2J"`,
		"# rules\r\n\r\n-keep class A\r\n":     "line 3 ",
		"    void f() -> f\n":                  "line 1 ",
		"A -> a:\n    1:2:void f(":             "line 2 ",
		"A -> a:\n    1:x:void f() -> f\n":     "line 2 ",
		"A -> a:\n\n    1:2:void f()3 -> f\n":  "line 3 ",
		"A -> a:\n    4294967296:f():1 -> f\n": "line 2 ",
	} {
		var out bytes.Buffer
		assert.ErrorContains(t, Compose(&out, []byte(input), []Method{method("f", 1, 2)}), want)
		assert.Zero(t, out.Len())
	}
	_, err := Movable([]byte("-keep class A"))
	assert.ErrorContains(t, err, "line 1 ")
}

func TestMethodsThatCannotMove(t *testing.T) {
	input := []byte(inClass(version20, "    0:0:void one():0:0 -> o\n"+outline+"    0:0:void two():0:0 -> p\n"+outline+
		"    1:1:void run():0:0 -> f\n"+callSite(`{"0":2}`)))
	movable, err := Movable(input)
	require.NoError(t, err)
	assert.True(t, movable(method("f")))
	assert.True(t, movable(method("-$$Nest$m")))
	lines := []Line{{1, 2}}
	for _, m := range []Method{method("o", 1, 2), method("two words", 1, 2), method("f\nB -> b:", 1, 2),
		{Class: "La#;", Name: "f", Signature: "()V", Lines: lines}, {Class: "La;", Name: "f", Signature: "(Lx y;)V", Lines: lines},
		{Class: "La;", Name: "f", Signature: "([", Lines: lines}} {
		assert.False(t, movable(m), m)
		assert.ErrorContains(t, Compose(io.Discard, input, []Method{m}), "its lines cannot move")
	}
}

func TestBadMethods(t *testing.T) {
	assert.ErrorContains(t, Compose(io.Discard, nil, []Method{method("f", 2, 1, 2, 3)}), "out of order")
	assert.ErrorContains(t, Compose(io.Discard, nil, []Method{method("f", 1, 2), method("f", 1, 2)}), "listed twice")
	assert.ErrorContains(t, Compose(io.Discard, []byte("A -> a:\n  void x() -> f\n  void y() -> f\n"), []Method{method("f", 1, 2)}), "another build")
}

// FuzzCompose checks that the output is itself a clean mapping with a true hash.
func FuzzCompose(f *testing.F) {
	for _, c := range cases {
		f.Add(inClass("# pg_map_id: 1\n"+c.header, c.before), "f", "()V", []byte{1, 5, 0, 2})
	}
	f.Fuzz(func(t *testing.T, input, name, signature string, steps []byte) {
		m := Method{Class: "La;", Name: name, Signature: signature}
		for i, line := 0, uint32(0); i+1 < len(steps); i, line = i+2, line+1 {
			line += uint32(steps[i])
			m.Lines = append(m.Lines, Line{line, uint32(steps[i+1])})
		}
		var out bytes.Buffer
		if Compose(&out, []byte(input), []Method{m}) != nil {
			return
		}
		require.Equal(t, out.String(), compose(t, out.String()))
	})
}
