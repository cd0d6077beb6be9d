package dex

import (
	"bytes"
	"cmp"
	"encoding/json"
)

// A Marker is the note that D8, R8 and L8 leave among a file's strings.
type Marker struct {
	Tool   string // "D8", "R8" or "L8"
	MinAPI int    // the lowest Android API level compiled for
	Debug  bool   // compiled in debug mode
	MapID  string // identifies R8's mapping file
}

// Marker returns the compiler's marker. A merged file has several: the result
// then has the lowest MinAPI, and is Debug or has a MapID if any of them does.
func (f *File) Marker() (Marker, bool) {
	var merged Marker
	for id := f.searchStrings("~~"); id < len(f.strings); id++ {
		text, ok := bytes.CutPrefix(f.String(StringID(id)), []byte("~~"))
		if !ok {
			break
		}
		if m, ok := parseMarker(text); ok {
			if merged.Tool == "" || m.MinAPI < merged.MinAPI {
				merged.Tool, merged.MinAPI = m.Tool, m.MinAPI
			}
			merged.Debug = merged.Debug || m.Debug
			merged.MapID = cmp.Or(merged.MapID, m.MapID)
		}
	}
	return merged, merged.Tool != ""
}

func parseMarker(text []byte) (Marker, bool) {
	tool := string(text[:min(2, len(text))])
	if tool != "D8" && tool != "R8" && tool != "L8" {
		return Marker{}, false
	}
	var fields struct {
		MinAPI int    `json:"min-api"`
		Mode   string `json:"compilation-mode"`
		MapID  string `json:"pg-map-id"`
	}
	// A marker without an API level is left over from a library's class files.
	if json.Unmarshal(text[2:], &fields) != nil || fields.MinAPI <= 0 {
		return Marker{}, false
	}
	return Marker{Tool: tool, MinAPI: fields.MinAPI, Debug: fields.Mode == "debug", MapID: fields.MapID}, true
}

// MinAPI returns the lowest Android API level that the file is meant for: the
// marker's, or else the first that loads the file's version.
func (f *File) MinAPI() int {
	if m, ok := f.Marker(); ok {
		return m.MinAPI
	}
	return firstAPI(f.Version)
}

// firstAPI returns the API level that introduced a version, or 0 if none did.
func firstAPI(version int) int {
	switch version {
	case 35:
		return 1
	case 37:
		return 24
	case 38:
		return 26
	case 39:
		return 28
	case 40:
		return 30
	case 41:
		return 35
	}
	return 0
}
