package lvn

import (
	"cmp"
	"math"

	"github.com/dexopt/dexopt/mir"
)

// Constants are folded only where every device gives the same bits. Which NaN
// an operation produces is up to the processor, so that is never folded.

func foldBinary(op mir.Op, t mir.Type, a, b int64) (int64, bool) {
	switch t {
	case mir.Int:
		c, ok := foldInteger(op, int32(a), int32(b), uint(b&31), int32(uint32(a)>>(b&31)))
		return int64(c), ok
	case mir.Long:
		return foldInteger(op, a, b, uint(b&63), int64(uint64(a)>>(b&63)))
	case mir.Float:
		return floatBits(float64(foldFloat(op, float32(toFloat(a, t)), float32(toFloat(b, t)))), t)
	}
	return floatBits(foldFloat(op, toFloat(a, t), toFloat(b, t)), t)
}

func foldInteger[T int32 | int64](op mir.Op, a, b T, count uint, unsignedShift T) (T, bool) {
	switch op {
	case mir.Add:
		return a + b, true
	case mir.Sub:
		return a - b, true
	case mir.Mul:
		return a * b, true
	case mir.And:
		return a & b, true
	case mir.Or:
		return a | b, true
	case mir.Xor:
		return a ^ b, true
	case mir.Shl:
		return a << count, true
	case mir.Shr:
		return a >> count, true
	case mir.Ushr:
		return unsignedShift, true
	}
	if b == 0 {
		return 0, false
	}
	if op == mir.Div {
		return a / b, true // Go, like Java, wraps MIN / -1
	}
	return a % b, true
}

func foldFloat[T float32 | float64](op mir.Op, a, b T) T {
	switch op {
	case mir.Add:
		return a + b
	case mir.Sub:
		return a - b
	case mir.Mul:
		return a * b
	case mir.Div:
		return a / b
	}
	return T(math.Mod(float64(a), float64(b)))
}

func toFloat(bits int64, t mir.Type) float64 {
	if t == mir.Float {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(uint64(bits))
}

func floatBits(x float64, t mir.Type) (int64, bool) {
	if t == mir.Float {
		return int64(int32(math.Float32bits(float32(x)))), !math.IsNaN(x)
	}
	return int64(math.Float64bits(x)), !math.IsNaN(x)
}

func foldConvert(c int64, from, to mir.Type) (int64, bool) {
	switch {
	case from.IsIntegral() && to == mir.Int:
		return int64(int32(c)), true
	case from.IsIntegral() && to == mir.Long:
		return c, true
	case from.IsIntegral():
		// Past 53 bits, going through a double would round twice.
		bits, _ := floatBits(float64(c), to)
		return bits, to == mir.Double || c > -1<<53 && c < 1<<53
	}
	x := toFloat(c, from)
	switch {
	case !to.IsIntegral():
		return floatBits(x, to)
	case math.IsNaN(x):
		return 0, true
	case to == mir.Int:
		return int64(min(max(x, math.MinInt32), math.MaxInt32)), true
	case x >= 1<<63:
		return math.MaxInt64, true
	}
	return int64(max(x, -1<<63)), true
}

func foldCompare(a, b int64, t mir.Type, nan mir.Cond) int64 {
	if t == mir.Long {
		return int64(cmp.Compare(a, b))
	}
	x, y := toFloat(a, t), toFloat(b, t)
	switch {
	case !math.IsNaN(x) && !math.IsNaN(y):
		return int64(cmp.Compare(x, y))
	case nan == mir.Lt:
		return -1
	}
	return 1
}

func truncate(c int64, kind mir.Kind) int64 {
	switch kind {
	case mir.KindBoolean:
		return int64(uint8(c))
	case mir.KindByte:
		return int64(int8(c))
	case mir.KindChar:
		return int64(uint16(c))
	}
	return int64(int16(c))
}
