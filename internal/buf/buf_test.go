package buf_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dexopt/dexopt/internal/buf"
)

func TestStorageIsReusedIfItIsLargeEnough(t *testing.T) {
	s := make([]int, 1, 4)
	assert.Same(t, &s[0], &buf.Raw(s, 4)[0])
	assert.NotSame(t, &s[0], &buf.Raw(s, 5)[0])
	assert.Len(t, buf.Raw(s, 5), 5)
}

func TestOldContentsDoNotShow(t *testing.T) {
	used := func() []int { return []int{1, 2, 3}[:1] }
	assert.Equal(t, []int{0, 0}, buf.Zeroed(used(), 2))
	assert.Equal(t, []int{7, 7, 7, 7}, buf.Filled(used(), 4, 7))
	assert.Equal(t, []int{1, 0, 0}, buf.Extend(used(), 3))
	assert.Equal(t, []int{1}, buf.Extend(used(), 0))
}
