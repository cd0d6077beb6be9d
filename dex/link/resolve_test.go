package link

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestResolveField(t *testing.T) {
	p := Declare([]Decl{
		class("LA;", "").field("x", public).field("s", static).field("k", static),
		interfaceOf("LI;").field("k", static), interfaceOf("LJ;", "LI;"),
		class("LB;", "LA;", serial, runnable), class("LHides;", "LA;").field("x", private),
		class("LC;", "LA;", "LJ;"), class("LOpen;", "LA;", missing),
		class("LOrphan;", missing, "LI;").field("own", public),
	})
	for _, tc := range [][3]string{
		{"LB;", "x", "LA;->x:I"}, {"LB;", "s", "LA;->s:I"}, {"LB;", "own", ""},
		{"LHides;", "x", "LHides;->x:I"},
		{"LC;", "k", "LI;->k:I"}, // interfaces come before the superclass
		{"LOpen;", "x", "LA;->x:I"}, {"LOpen;", "s", ""},
		{"LOrphan;", "own", "LOrphan;->own:I"}, {"LOrphan;", "k", "LI;->k:I"}, {"LOrphan;", "x", ""},
		{missing, "x", ""},
	} {
		assert.Equal(t, tc[2], p.FieldName(p.ResolveField(typeOf(t, p, tc[0]), tc[1], "I")), "%s", tc)
	}
	assert.Zero(t, p.ResolveField(p.Lookup("LA;"), "x", "J"))
}

func TestResolveMethod(t *testing.T) {
	p := Declare([]Decl{
		class("Lp/A;", "").method("m", public).method("pkg", 0).method("pri", private).method("s", static),
		interfaceOf("LI;").method("m", abstract).method("d", abstract).method("both", abstract).method("util", static),
		interfaceOf("LJ;", "LI;").method("d", public),
		interfaceOf("LK;").method("both", abstract),
		interfaceOf("LTask;", runnable, "LI;"),
		class("Lp/B;", "Lp/A;", "LI;", "LJ;", "LK;", serial), class("Lq/Far;", "Lp/A;"), class("Lp/Back;", "Lq/Far;"),
		class("LOrphan;", missing, "LI;").method("own", public),
		class("LWorker;", "Ljava/lang/Thread;", "LI;"),
	})
	for _, tc := range [][3]string{
		{"Lp/B;", "m", "Lp/A;->m()V"}, // superclasses come before interfaces
		{"Lp/B;", "s", "Lp/A;->s()V"}, {"Lp/B;", "notify", object + "->notify()V"},
		{"Lp/B;", "pkg", "Lp/A;->pkg()V"}, {"Lp/Back;", "pkg", ""}, {"Lp/B;", "pri", ""},
		{"Lp/B;", "d", "LJ;->d()V"}, {"Lp/B;", "both", ""}, {"Lp/B;", "util", ""},
		{"LI;", "util", "LI;->util()V"}, {"LJ;", "m", "LI;->m()V"},
		{"LJ;", "notify", object + "->notify()V"}, {"LJ;", "finalize", ""}, {"LJ;", "<init>", ""},
		{"LTask;", "m", ""}, {"LWorker;", "m", ""},
		{"LOrphan;", "own", "LOrphan;->own()V"}, {"LOrphan;", "m", ""},
	} {
		assert.Equal(t, tc[2], p.MethodName(p.ResolveMethod(typeOf(t, p, tc[0]), tc[1], "()V")), "%s", tc)
	}
}

func TestSignatures(t *testing.T) {
	good := []string{"()V", "()I", "(I)V", "(II)V", "([[JLp/A;Z)[Lp/B;"}
	bad := []string{"", "V", "()", "(I", "(Q)V", "(Lp/A)V", "([)V", "()VV"}
	d := class("LA;", "")
	for _, signature := range append(good, bad...) {
		d.Methods = append(d.Methods, Member{"m", signature, public})
	}
	p := Declare([]Decl{d})
	for _, signature := range good {
		assert.Equal(t, "LA;->m"+signature, p.MethodName(p.ResolveMethod(p.Lookup("LA;"), "m", signature)))
	}
	for _, signature := range append(bad, "(J)V", "(Lp/C;)V") {
		assert.Zero(t, p.ResolveMethod(p.Lookup("LA;"), "m", signature), signature)
	}
}

func TestDispatch(t *testing.T) {
	p := Declare([]Decl{
		interfaceOf("LI;").method("m", abstract).method("d", public).method("pkg", abstract),
		class("Lp/A;", "").method("m", public).method("pkg", 0).method("abs", abstract).method("s", static),
		class("Lp/B;", "Lp/A;", "LI;").method("m", public).method("pkg", 0),
		class("Lp/C;", "Lp/B;"),
		class("Lq/Far;", "Lp/A;").method("pkg", public),
		class("LPrivate;", "Lp/A;").method("m", private),
		class("LOther;", "").method("m", public),
		class("LOrphan;", missing, "LI;").method("m", public),
		class("LWorker;", "Ljava/lang/Thread;", "LI;").method("m", public),
	})
	for _, tc := range [][4]string{ // receiver, class and name of the method, target
		{"Lp/A;", "Lp/A;", "m", "Lp/A;->m()V"}, {"Lp/C;", "Lp/A;", "m", "Lp/B;->m()V"},
		{"Lp/C;", "LI;", "m", "Lp/B;->m()V"}, {"LWorker;", "LI;", "m", "LWorker;->m()V"},
		{"Lp/C;", "Lp/A;", "pkg", "Lp/B;->pkg()V"}, {"Lq/Far;", "Lp/A;", "pkg", ""}, {"Lp/C;", "LI;", "pkg", ""},
		{"Lp/C;", object, "finalize", object + "->finalize()V"}, {"LWorker;", object, "finalize", ""},
		{"Lp/C;", "LI;", "d", ""}, {"Lp/C;", "Lp/A;", "abs", ""}, {"Lp/C;", "Lp/A;", "s", ""},
		{"LPrivate;", "Lp/A;", "m", ""}, {"LOther;", "Lp/A;", "m", ""}, {"LOrphan;", "LI;", "m", ""},
		{"LI;", "LI;", "d", ""},
	} {
		m := p.ResolveMethod(typeOf(t, p, tc[1]), tc[2], "()V")
		require.NotZero(t, m, "%s", tc)
		assert.Equal(t, tc[3], p.MethodName(p.Dispatch(typeOf(t, p, tc[0]), m)), "%s", tc)
	}
	assert.Zero(t, p.Dispatch(Object, 0))
}
