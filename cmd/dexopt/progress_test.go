package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestProgressIsOneLineThatGoesAway(t *testing.T) {
	var shown strings.Builder
	p := &progress{w: &shown}
	p.count(500, 2000)
	p.stage("writing")
	p.stage("")
	const first = " 25%  500 of 2,000 methods"
	assert.Equal(t, "\r\r"+first+"\r"+strings.Repeat(" ", len(first))+"\rwriting\r       \r", shown.String())
}

func TestShortRunShowsNoProgress(t *testing.T) {
	var shown strings.Builder
	p := &progress{w: &shown, next: time.Now().Add(time.Hour)}
	p.count(1, 2)
	p.stage("writing")
	p.stage("")
	assert.Empty(t, shown.String())
}
