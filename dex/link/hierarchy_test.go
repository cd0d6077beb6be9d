package link

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dexopt/dexopt/dex"
)

const (
	public    = dex.AccPublic
	protected = dex.AccProtected
	private   = dex.AccPrivate
	static    = dex.AccPublic | dex.AccStatic

	object   = "Ljava/lang/Object;"
	str      = "Ljava/lang/String;"
	runnable = "Ljava/lang/Runnable;"
	serial   = "Ljava/io/Serializable;"
	missing  = "Lp/Missing;"
)

func class(name, super string, interfaces ...string) Decl {
	return Decl{Name: name, Super: super, Interfaces: interfaces, Access: public}
}

func interfaceOf(name string, supers ...string) Decl {
	return class(name, "", supers...).as(iface)
}

func (d Decl) as(access dex.Access) Decl {
	d.Access = access
	return d
}

// field adds an int field.
func (d Decl) field(name string, access dex.Access) Decl {
	d.Fields = append(slices.Clip(d.Fields), Member{name, "I", access})
	return d
}

// method adds a method that takes and returns nothing.
func (d Decl) method(name string, access dex.Access) Decl {
	d.Methods = append(slices.Clip(d.Methods), Member{name, "()V", access})
	return d
}

func (d Decl) clinit() Decl { return d.method("<clinit>", dex.AccStatic) }

func typeOf(t *testing.T, p *Program, descriptor string) Type {
	t.Helper()
	typ := p.Lookup(descriptor)
	require.NotZero(t, typ, descriptor)
	return typ
}

func TestTypes(t *testing.T) {
	p := Declare(nil, "[[Lp/A;")
	assert.Equal(t, Int, p.Lookup("I"))
	assert.Equal(t, "Ljava/lang/invoke/MethodType;", p.Descriptor(MethodType))
	assert.Zero(t, p.Lookup("Lp/B;"))
	assert.Equal(t, "Lp/A;", p.Descriptor(p.Elem(p.Elem(p.Lookup("[[Lp/A;")))))
	assert.Zero(t, p.Elem(String))
	assert.False(t, p.Loadable(NoType))
	assert.False(t, p.Loadable(MethodHandle), "old devices lack it")
}

func TestTrust(t *testing.T) {
	for name, trusted := range map[string]bool{
		"Lp/A;": true, "LA;": true, "Landroidx/core/A;": true, "Landroid/support/v4/A;": true,
		"Lcom/android/volley/A;": true, "Lorg/jsoup/A;": true, "Ljavassist/A;": true,
		"Landroid/app/A;": false, "Landroid/supportive/A;": false, "Ljava/A;": false, "Ljavax/inject/A;": false,
		"Lorg/json/A;": false, "Lorg/apache/http/A;": false, "Lsun/misc/A;": false, "[Lp/A;": false,
	} {
		p := Declare([]Decl{class(name, "")})
		assert.Equal(t, trusted, p.Class(typeOf(t, p, name)) != nil, name)
	}

	p := Declare([]Decl{
		class("LThrice;", ""), class("LThrice;", ""), class("LThrice;", ""),
		class("LRepeats;", "").field("f", public).field("f", static),
		class(str, "").field("count", public),
	})
	assert.Nil(t, p.Class(typeOf(t, p, "LThrice;")))
	assert.Nil(t, p.Class(typeOf(t, p, "LRepeats;")))
	assert.True(t, p.IsLeaf(String), "the built-in wins")
	assert.Zero(t, p.ResolveField(String, "count", "I"))
}

func TestLoadable(t *testing.T) {
	const a, b, c, i = "Lp/A;", "Lp/B;", "Lp/C;", "Lp/I;"
	withM := interfaceOf(i).method("m", abstract)
	for _, tc := range []struct {
		name  string
		want  bool
		decls []Decl // the first is tested
	}{
		{"built-in supertypes", true, []Decl{class(a, "Ljava/util/ArrayList;", runnable)}},
		{"unknown superclass", false, []Decl{class(a, b), class(b, missing)}},
		{"unknown superinterface", false, []Decl{class(a, "", i), interfaceOf(i, missing)}},
		{"final superclass", false, []Decl{class(a, str)}},
		{"extends an interface", false, []Decl{class(a, runnable)}},
		{"implements a class", false, []Decl{class(a, "", b), class(b, "")}},
		{"interface with a superclass", false, []Decl{class(i, b).as(iface), class(b, "")}},
		{"hidden superclass nearby", true, []Decl{class(a, b), class(b, "").as(0)}},
		{"hidden superclass elsewhere", false, []Decl{class("Lp/q/A;", b), class(b, "").as(0)}},
		{"overrides", true, []Decl{class(a, b).method("m", final), class(b, "").method("m", public)}},
		{"overrides a final method", false, []Decl{class(a, b).method("m", public), class(b, c), class(c, "").method("m", final)}},
		{"repeats a private final method", true, []Decl{class(a, b).method("m", public), class(b, "").method("m", private|dex.AccFinal)}},
		{"overrides Object.notify", false, []Decl{class(a, "").method("notify", public)}},
		{"overrides Thread.join", false, []Decl{class(a, "Ljava/lang/Thread;").method("join", public)}},
		{"overrides Thread.run", true, []Decl{class(a, "Ljava/lang/Thread;").method("run", public)}},
		{"implements publicly", true, []Decl{class(a, b, i).method("m", public), class(b, "").method("m", protected), withM}},
		{"implements non-publicly", false, []Decl{class(a, "", i).method("m", protected), withM}},
		{"implements by a non-public inherited method", false, []Decl{class(a, b, i), class(b, "").method("m", 0), withM}},
		{"non-public method of no interface", true, []Decl{class(a, "", runnable).method("m", 0), withM}},
		{"hides a method that List gained", false, []Decl{class(a, "Ljava/util/ArrayList;").method("removeLast", 0)}},
		{"cycle", false, []Decl{class(a, b), class(b, c), class(c, b)}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			name := tc.decls[0].Name
			p := Declare(tc.decls, "["+name)
			assert.Equal(t, tc.want, p.Loadable(typeOf(t, p, name)))
			assert.Equal(t, tc.want, p.Loadable(typeOf(t, p, "["+name)))
		})
	}
}

var zoo = []Decl{
	interfaceOf("LI;"), interfaceOf("LJ;", "LI;"), interfaceOf("LK;"),
	class("LA;", "", "LJ;"), class("LB;", "LA;"), class("LC;", ""),
	class("LFinal;", "LA;", serial).as(final),
	class("LFinalList;", "Ljava/util/ArrayList;").as(final),
	class("LFinalOpen;", "", "LUnknownInterface;").as(final),
	class("LOrphan;", missing),
}

func checkPairs(t *testing.T, relation func(*Program, Type, Type) bool, want bool, pairs ...[2]string) {
	t.Helper()
	for _, pair := range pairs {
		p := Declare(zoo, pair[:]...)
		assert.Equal(t, want, relation(p, typeOf(t, p, pair[0]), typeOf(t, p, pair[1])), "%s", pair)
	}
}

func TestSubtype(t *testing.T) {
	checkPairs(t, (*Program).Subtype, true, [][2]string{
		{"I", "I"}, {missing, missing}, {missing, object}, {"LI;", object}, {"LB;", "LA;"}, {"LB;", "LI;"},
		{"LOrphan;", missing}, {"LFinalOpen;", "LUnknownInterface;"}, {"LFinalList;", "Ljava/lang/Iterable;"},
		{"[[LB;", "[[LI;"}, {"[[I", "[" + object}, {"[I", serial}, {"[[I", "[Ljava/lang/Cloneable;"},
	}...)
	checkPairs(t, (*Program).Subtype, false, [][2]string{
		{"B", "I"}, {"I", object}, {"LA;", "LB;"}, {"LB;", "LK;"}, {"LOrphan;", "LA;"}, {object, "[I"},
		{"[I", "[" + object}, {"[B", "[I"}, {"[LA;", "LA;"}, {"[LA;", "[[LA;"},
		{"Ljava/util/LinkedList;", "Ljava/util/Deque;"},
	}...)
}

func TestDisjoint(t *testing.T) {
	both := func(p *Program, a, b Type) bool { return p.Disjoint(a, b) && p.Disjoint(b, a) }
	either := func(p *Program, a, b Type) bool { return p.Disjoint(a, b) || p.Disjoint(b, a) }
	checkPairs(t, both, true, [][2]string{
		{"LB;", "LC;"}, {"LFinal;", "LK;"}, {"LFinal;", missing}, {"LFinal;", runnable}, {"LFinal;", "LOrphan;"},
		{"LFinalList;", "LK;"}, {"LFinalOpen;", "LC;"}, {str, "LK;"}, {str, "Ljava/lang/Integer;"},
		{"Ljava/lang/Error;", "Ljava/lang/Exception;"},
		{"[I", "[J"}, {"[I", "[" + object}, {"[I", missing}, {"[LB;", "[LC;"}, {"[[LA;", "[LA;"},
	}...)
	checkPairs(t, either, false, [][2]string{
		{"LA;", "LA;"}, {"LA;", "LB;"}, {"LC;", "LI;"}, {"LI;", "LK;"}, {"LFinal;", "LI;"}, {"LFinal;", object},
		{"LOrphan;", "LC;"}, {missing, "LC;"}, {"LFinalOpen;", "LK;"},
		{"LFinalList;", runnable}, {str, runnable}, {str, missing}, // the platform may add interfaces
		{"[I", serial}, {"[[I", "[" + object}, {"[LC;", "[LI;"},
	}...)
}

func TestKinds(t *testing.T) {
	for name, want := range map[string]struct{ class, iface, leaf bool }{
		"LA;": {class: true}, "LI;": {iface: true}, "LFinal;": {class: true, leaf: true},
		missing: {class: true}, "LUnknownInterface;": {}, "I": {},
		"[I": {class: true, leaf: true}, "[[LFinal;": {class: true, leaf: true}, "[LI;": {class: true},
	} {
		p := Declare(zoo, name)
		typ := typeOf(t, p, name)
		assert.Equal(t, want.class, p.IsClass(typ), name)
		assert.Equal(t, want.iface, p.IsInterface(typ), name)
		assert.Equal(t, want.leaf, p.IsLeaf(typ), name)
	}
}

func TestAccess(t *testing.T) {
	p := Declare([]Decl{
		class("Lp/A;", "").field("pub", public).field("pro", protected).field("pkg", 0).field("pri", private).method("m", protected),
		class("Lp/Near;", "").as(0).field("pub", public), class("Lq/Sub;", "Lp/A;"), class("Lq/Far;", ""),
	}, missing, "[Lp/Near;")
	a := typeOf(t, p, "Lp/A;")
	for from, want := range map[string][]string{
		"Lp/A;": {"pub", "pro", "pkg", "pri"}, "Lp/Near;": {"pub", "pro", "pkg"},
		"Lq/Sub;": {"pub", "pro"}, "Lq/Far;": {"pub"}, missing: {"pub"},
	} {
		user := typeOf(t, p, from)
		for _, name := range []string{"pub", "pro", "pkg", "pri"} {
			assert.Equal(t, slices.Contains(want, name), p.CanAccessField(user, p.ResolveField(a, name, "I")), "%s from %s", name, from)
		}
		assert.Equal(t, slices.Contains(want, "pro"), p.CanAccessMethod(user, p.ResolveMethod(a, "m", "()V")), from)
		near := slices.Contains(want, "pkg")
		assert.Equal(t, near, p.CanAccessClass(user, p.Lookup("[Lp/Near;")), from)
		assert.Equal(t, near, p.CanAccessField(user, p.ResolveField(p.Lookup("Lp/Near;"), "pub", "I")), from)
		assert.Equal(t, from == missing, p.CanAccessClass(user, p.Lookup(missing)), from)
		assert.False(t, p.CanAccessField(user, 0))
	}
}

func TestInit(t *testing.T) {
	p := Declare([]Decl{
		class("LPlain;", "Ljava/lang/Exception;"),
		class("LInit;", "").clinit(), class("LSub;", "LInit;"), class("LSubInit;", "LInit;").clinit(),
		interfaceOf("LConstants;").clinit().method("m", abstract),
		interfaceOf("LDefaults;").clinit().method("m", public),
		interfaceOf("LMore;", "LDefaults;"),
		class("LUsesConstants;", "", "LConstants;"), class("LUsesDefaults;", "LInit;", "LMore;"),
		class("LOrphan;", missing),
	})
	for name, want := range map[string]bool{
		"LPlain;": true, "LUsesConstants;": true, "LMore;": true, str: true,
		"LInit;": false, "LSub;": false, "LConstants;": false, "LUsesDefaults;": false, "LOrphan;": false, missing: false,
	} {
		assert.Equal(t, want, p.InitIsTrivial(typeOf(t, p, name)), name)
	}
	for _, tc := range []struct {
		class, started string
		want           bool
	}{
		{"LInit;", "LInit;", true}, {"LOrphan;", "LOrphan;", true}, {"LSub;", "LInit;", true}, {"LPlain;", "LInit;", true},
		{"LSubInit;", "LInit;", false}, {"LUsesDefaults;", "LInit;", false}, {"LOrphan;", missing, false},
		{"LInit;", "LSub;", false}, // Init.<clinit> may have used Sub and then thrown
	} {
		assert.Equal(t, tc.want, p.InitIsTrivialAfter(typeOf(t, p, tc.class), typeOf(t, p, tc.started)), "%v", tc)
	}
}

// chain declares n classes and n interfaces. Each extends the next, and the
// last class extends top.
func chain(n int, top string) []Decl {
	var decls []Decl
	for i := range n {
		c := class(fmt.Sprintf("LC%d;", i), fmt.Sprintf("LC%d;", i+1), fmt.Sprintf("LI%d;", i))
		in := interfaceOf(fmt.Sprintf("LI%d;", i), fmt.Sprintf("LI%d;", i+1), fmt.Sprintf("LI%d;", min(i+2, n-1)))
		if i == n-1 {
			c.Super, in.Interfaces = top, nil
		}
		decls = append(decls, c.field(fmt.Sprint("f", i), public), in)
	}
	return decls
}

func TestDeepHierarchy(t *testing.T) {
	const n = 10_000
	p := Declare(chain(n, object))
	bottom := typeOf(t, p, "LC0;")
	assert.False(t, p.Loadable(bottom))
	assert.True(t, p.Loadable(typeOf(t, p, "LC9990;")))
	assert.Equal(t, "LC3;->f3:I", p.FieldName(p.ResolveField(bottom, "f3", "I")))
	assert.Zero(t, p.ResolveField(bottom, "f9999", "I"), "too far to search")
	assert.False(t, p.Disjoint(bottom, typeOf(t, p, "LC9999;")))
	assert.LessOrEqual(t, len(p.implemented), 2*n*maxInterfaces)

	p = Declare(chain(n, "LC0;"))
	for i := range n {
		require.Nil(t, p.Class(typeOf(t, p, fmt.Sprintf("LC%d;", i))))
	}
}

func TestQueriesDoNotAllocate(t *testing.T) {
	p := Declare(zoo, "[LA;")
	hashCode := p.ResolveMethod(Object, "hashCode", "()I")
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		for a := range Type(p.NumTypes()) {
			for b := range Type(p.NumTypes()) {
				p.Subtype(a, b)
				p.Disjoint(a, b)
				p.CanAccessClass(a, b)
				p.InitIsTrivialAfter(a, b)
			}
			p.CanAccessMethod(a, p.Dispatch(a, hashCode))
		}
	}))
}
