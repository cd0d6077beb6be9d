package link

import (
	"slices"
	"strings"

	"github.com/dexopt/dexopt/dex"
)

// A builtin is a public core class that every Android version has had, with
// these flags and at least these supertypes. Initialising one has no effect
// that an app can see. No built-in interface declares a field.
type builtin struct {
	name   string // under java/
	access dex.Access
	// supertypes starts with the nearest built-in superclass, for a class.
	supertypes string
	// methods holds the names that a subclass must take care over, in any
	// Android version: a class's final methods, and the methods that an
	// interface adds. It is empty for an interface that has no methods.
	methods string
}

const (
	concrete = dex.AccPublic
	abstract = dex.AccPublic | dex.AccAbstract
	final    = dex.AccPublic | dex.AccFinal
	iface    = dex.AccPublic | dex.AccAbstract | dex.AccInterface
)

// objectMethods is all that Object declares for an app to use.
var objectMethods = [...]Member{
	{"<init>", "()V", dex.AccPublic},
	{"clone", "()Ljava/lang/Object;", dex.AccProtected},
	{"equals", "(Ljava/lang/Object;)Z", dex.AccPublic},
	{"finalize", "()V", dex.AccProtected},
	{"getClass", "()Ljava/lang/Class;", final},
	{"hashCode", "()I", dex.AccPublic},
	{"notify", "()V", final},
	{"notifyAll", "()V", final},
	{"toString", "()Ljava/lang/String;", dex.AccPublic},
	{"wait", "()V", final},
	{"wait", "(J)V", final},
	{"wait", "(JI)V", final},
}

func findBuiltin(descriptor string) (int, bool) {
	name, ok := strings.CutPrefix(descriptor, "Ljava/")
	name, closed := strings.CutSuffix(name, ";")
	if !ok || !closed {
		return 0, false
	}
	return slices.BinarySearchFunc(builtins[:], name, func(b builtin, name string) int {
		return strings.Compare(b.name, name)
	})
}

func (l *linker) newBuiltin(t Type, index int) *ClassInfo {
	b := &builtins[index]
	c := &ClassInfo{Type: t, Access: b.access, Loadable: true, origin: fromBuiltin, source: int32(index)}
	if c.isInterface() {
		c.Super = Object
	}
	for name := range strings.FieldsSeq(b.supertypes) {
		if super := l.typeNamed("Ljava/" + name + ";"); c.Super == NoType {
			c.Super = super
		} else {
			c.Interfaces = append(c.Interfaces, super)
		}
	}
	if t == Object || c.isInterface() && b.methods == "" {
		c.traits = listed | exact
	}
	return c
}

// reserves reports whether c is a built-in that has name among its methods.
func (c *ClassInfo) reserves(name string) bool {
	if c.origin == fromBuiltin {
		for reserved := range strings.FieldsSeq(builtins[c.source].methods) {
			if reserved == name {
				return true
			}
		}
	}
	return false
}

// builtins is sorted by name.
var builtins = [...]builtin{
	{"io/BufferedInputStream", concrete, "io/FilterInputStream", ""},
	{"io/BufferedOutputStream", concrete, "io/FilterOutputStream", ""},
	{"io/BufferedReader", concrete, "io/Reader", ""},
	{"io/BufferedWriter", concrete, "io/Writer", ""},
	{"io/ByteArrayInputStream", concrete, "io/InputStream", ""},
	{"io/ByteArrayOutputStream", concrete, "io/OutputStream", ""},
	{"io/Closeable", iface, "", "close"},
	{"io/EOFException", concrete, "io/IOException", ""},
	{"io/File", concrete, "lang/Object io/Serializable lang/Comparable", ""},
	{"io/FileNotFoundException", concrete, "io/IOException", ""},
	{"io/FilterInputStream", concrete, "io/InputStream", ""},
	{"io/FilterOutputStream", concrete, "io/OutputStream", ""},
	{"io/Flushable", iface, "", "flush"},
	{"io/IOException", concrete, "lang/Exception", ""},
	{"io/InputStream", abstract, "lang/Object io/Closeable", ""},
	{"io/InterruptedIOException", concrete, "io/IOException", ""},
	{"io/OutputStream", abstract, "lang/Object io/Closeable io/Flushable", ""},
	{"io/PrintStream", concrete, "io/FilterOutputStream lang/Appendable", ""},
	{"io/PrintWriter", concrete, "io/Writer", ""},
	{"io/Reader", abstract, "lang/Object io/Closeable lang/Readable", ""},
	{"io/Serializable", iface, "", ""},
	{"io/StringReader", concrete, "io/Reader", ""},
	{"io/StringWriter", concrete, "io/Writer", ""},
	{"io/UnsupportedEncodingException", concrete, "io/IOException", ""},
	{"io/Writer", abstract, "lang/Object io/Closeable io/Flushable lang/Appendable", ""},
	{"lang/AbstractMethodError", concrete, "lang/IncompatibleClassChangeError", ""},
	{"lang/Appendable", iface, "", "append"},
	{"lang/ArithmeticException", concrete, "lang/RuntimeException", ""},
	{"lang/ArrayIndexOutOfBoundsException", concrete, "lang/IndexOutOfBoundsException", ""},
	{"lang/ArrayStoreException", concrete, "lang/RuntimeException", ""},
	{"lang/AssertionError", concrete, "lang/Error", ""},
	{"lang/Boolean", final, "lang/Object io/Serializable lang/Comparable", ""},
	{"lang/Byte", final, "lang/Number lang/Comparable", ""},
	{"lang/CharSequence", iface, "", "charAt chars codePoints getChars isEmpty length subSequence toString"},
	{"lang/Character", final, "lang/Object io/Serializable lang/Comparable", ""},
	{"lang/Class", final, "lang/Object io/Serializable", ""},
	{"lang/ClassCastException", concrete, "lang/RuntimeException", ""},
	{"lang/ClassNotFoundException", concrete, "lang/Exception", ""},
	{"lang/CloneNotSupportedException", concrete, "lang/Exception", ""},
	{"lang/Cloneable", iface, "", ""},
	{"lang/Comparable", iface, "", "compareTo"},
	{"lang/Double", final, "lang/Number lang/Comparable", ""},
	{"lang/Enum", abstract, "lang/Object io/Serializable lang/Comparable", "clone compareTo describeConstable equals finalize getDeclaringClass hashCode name ordinal"},
	{"lang/Error", concrete, "lang/Throwable", ""},
	{"lang/Exception", concrete, "lang/Throwable", ""},
	{"lang/ExceptionInInitializerError", concrete, "lang/LinkageError", ""},
	{"lang/Float", final, "lang/Number lang/Comparable", ""},
	{"lang/IllegalAccessError", concrete, "lang/IncompatibleClassChangeError", ""},
	{"lang/IllegalAccessException", concrete, "lang/Exception", ""},
	{"lang/IllegalArgumentException", concrete, "lang/RuntimeException", ""},
	{"lang/IllegalMonitorStateException", concrete, "lang/RuntimeException", ""},
	{"lang/IllegalStateException", concrete, "lang/RuntimeException", ""},
	{"lang/IncompatibleClassChangeError", concrete, "lang/LinkageError", ""},
	{"lang/IndexOutOfBoundsException", concrete, "lang/RuntimeException", ""},
	{"lang/InstantiationException", concrete, "lang/Exception", ""},
	{"lang/Integer", final, "lang/Number lang/Comparable", ""},
	{"lang/InternalError", concrete, "lang/VirtualMachineError", ""},
	{"lang/InterruptedException", concrete, "lang/Exception", ""},
	{"lang/Iterable", iface, "", "forEach iterator spliterator"},
	{"lang/LinkageError", concrete, "lang/Error", ""},
	{"lang/Long", final, "lang/Number lang/Comparable", ""},
	{"lang/Math", final, "lang/Object", ""},
	{"lang/NegativeArraySizeException", concrete, "lang/RuntimeException", ""},
	{"lang/NoClassDefFoundError", concrete, "lang/LinkageError", ""},
	{"lang/NoSuchFieldError", concrete, "lang/IncompatibleClassChangeError", ""},
	{"lang/NoSuchFieldException", concrete, "lang/Exception", ""},
	{"lang/NoSuchMethodError", concrete, "lang/IncompatibleClassChangeError", ""},
	{"lang/NoSuchMethodException", concrete, "lang/Exception", ""},
	{"lang/NullPointerException", concrete, "lang/RuntimeException", ""},
	{"lang/Number", abstract, "lang/Object io/Serializable", ""},
	{"lang/NumberFormatException", concrete, "lang/IllegalArgumentException", ""},
	{"lang/Object", concrete, "", ""},
	{"lang/OutOfMemoryError", concrete, "lang/VirtualMachineError", ""},
	{"lang/Readable", iface, "", "read"},
	{"lang/Runnable", iface, "", "run"},
	{"lang/RuntimeException", concrete, "lang/Exception", ""},
	{"lang/SecurityException", concrete, "lang/RuntimeException", ""},
	{"lang/Short", final, "lang/Number lang/Comparable", ""},
	{"lang/StackOverflowError", concrete, "lang/VirtualMachineError", ""},
	{"lang/StackTraceElement", final, "lang/Object io/Serializable", ""},
	{"lang/StrictMath", final, "lang/Object", ""},
	{"lang/String", final, "lang/Object io/Serializable lang/CharSequence lang/Comparable", ""},
	{"lang/StringBuffer", final, "lang/Object io/Serializable lang/Appendable lang/CharSequence", ""},
	{"lang/StringBuilder", final, "lang/Object io/Serializable lang/Appendable lang/CharSequence", ""},
	{"lang/StringIndexOutOfBoundsException", concrete, "lang/IndexOutOfBoundsException", ""},
	{"lang/System", final, "lang/Object", ""},
	{"lang/Thread", concrete, "lang/Object lang/Runnable", "checkAccess dispatchUncaughtException getName getPriority getThreadGroup isAlive isDaemon isVirtual join resume setDaemon setName setPriority stop suspend threadId"},
	{"lang/ThreadLocal", concrete, "lang/Object", ""},
	{"lang/Throwable", concrete, "lang/Object io/Serializable", "addSuppressed getSuppressed"},
	{"lang/UnsupportedOperationException", concrete, "lang/RuntimeException", ""},
	{"lang/VirtualMachineError", abstract, "lang/Error", ""},
	{"lang/Void", final, "lang/Object", ""},
	{"lang/annotation/Annotation", iface, "", "annotationType equals hashCode toString"},
	{"util/AbstractCollection", abstract, "lang/Object util/Collection", ""},
	{"util/AbstractList", abstract, "util/AbstractCollection util/List", ""},
	{"util/AbstractMap", abstract, "lang/Object util/Map", ""},
	{"util/AbstractSequentialList", abstract, "util/AbstractList", ""},
	{"util/AbstractSet", abstract, "util/AbstractCollection util/Set", ""},
	{"util/ArrayList", concrete, "util/AbstractList io/Serializable lang/Cloneable util/RandomAccess", ""},
	{"util/Arrays", concrete, "lang/Object", ""},
	{"util/BitSet", concrete, "lang/Object io/Serializable lang/Cloneable", ""},
	{"util/Collection", iface, "lang/Iterable", "add addAll clear contains containsAll equals hashCode isEmpty iterator parallelStream remove removeAll removeIf retainAll size spliterator stream toArray"},
	{"util/Collections", concrete, "lang/Object", ""},
	{"util/Comparator", iface, "", "compare equals reversed thenComparing thenComparingDouble thenComparingInt thenComparingLong"},
	{"util/ConcurrentModificationException", concrete, "lang/RuntimeException", ""},
	{"util/Dictionary", abstract, "lang/Object", ""},
	{"util/Enumeration", iface, "", "asIterator hasMoreElements nextElement"},
	{"util/HashMap", concrete, "util/AbstractMap io/Serializable lang/Cloneable", ""},
	{"util/HashSet", concrete, "util/AbstractSet io/Serializable lang/Cloneable", ""},
	{"util/Hashtable", concrete, "util/Dictionary io/Serializable lang/Cloneable util/Map", ""},
	{"util/IdentityHashMap", concrete, "util/AbstractMap io/Serializable lang/Cloneable", ""},
	{"util/Iterator", iface, "", "forEachRemaining hasNext next remove"},
	{"util/LinkedHashMap", concrete, "util/HashMap", ""},
	{"util/LinkedHashSet", concrete, "util/HashSet", ""},
	{"util/LinkedList", concrete, "util/AbstractSequentialList io/Serializable lang/Cloneable util/Queue", ""},
	{"util/List", iface, "util/Collection", "addFirst addLast get getFirst getLast indexOf lastIndexOf listIterator removeFirst removeLast replaceAll reversed set sort subList"},
	{"util/ListIterator", iface, "util/Iterator", "add hasPrevious nextIndex previous previousIndex set"},
	{"util/Map", iface, "", "clear compute computeIfAbsent computeIfPresent containsKey containsValue entrySet equals forEach get getOrDefault hashCode isEmpty keySet merge put putAll putIfAbsent remove replace replaceAll size values"},
	{"util/Map$Entry", iface, "", "equals getKey getValue hashCode setValue"},
	{"util/NoSuchElementException", concrete, "lang/RuntimeException", ""},
	{"util/Queue", iface, "util/Collection", "element offer peek poll"},
	{"util/RandomAccess", iface, "", ""},
	{"util/Set", iface, "util/Collection", "add"},
	{"util/SortedMap", iface, "util/Map", "comparator firstEntry firstKey headMap lastEntry lastKey pollFirstEntry pollLastEntry putFirst putLast reversed sequencedEntrySet sequencedKeySet sequencedValues subMap tailMap"},
	{"util/SortedSet", iface, "util/Set", "addFirst addLast comparator first getFirst getLast headSet last removeFirst removeLast reversed subSet tailSet"},
	{"util/Stack", concrete, "util/Vector", ""},
	{"util/TreeMap", concrete, "util/AbstractMap io/Serializable lang/Cloneable util/SortedMap", ""},
	{"util/TreeSet", concrete, "util/AbstractSet io/Serializable lang/Cloneable util/SortedSet", ""},
	{"util/Vector", concrete, "util/AbstractList io/Serializable lang/Cloneable util/RandomAccess", ""},
	{"util/WeakHashMap", concrete, "util/AbstractMap", ""},
	{"util/concurrent/Callable", iface, "", "call"},
	{"util/concurrent/Executor", iface, "", "execute"},
}
