package sample

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

// appendJSON writes what JSON does, but several times as fast, for the types of a busy history alone.
func appendJSON(out []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return appendString(out, v)
	case int:
		return strconv.AppendInt(out, int64(v), 10)
	case int64:
		return strconv.AppendInt(out, v, 10)
	case bool:
		return strconv.AppendBool(out, v)
	case json.Number:
		return append(out, v...)
	case json.RawMessage:
		return append(out, v...)
	case []string:
		return appendList(out, v)
	case []Object:
		return appendList(out, v)
	case Object:
		keys := make([]string, 0, 32)
		for key := range v {
			keys = append(keys, key)
		}
		slices.Sort(keys)
		out = append(out, '{')
		for i, key := range keys {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(append(appendString(out, key), ':'), v[key])
		}
		return append(out, '}')
	}
	panic(fmt.Sprintf("cannot encode a %T", value)) // The values are this package's own.
}

func appendList[T any](out []byte, items []T) []byte {
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendJSON(out, item)
	}
	return append(out, ']')
}

// appendString expects no control character but the newline.
func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	plain := 0
	for i := range len(text) {
		switch text[i] {
		case '"', '\\':
			out, plain = append(append(out, text[plain:i]...), '\\'), i
		case '\n':
			out, plain = append(append(out, text[plain:i]...), `\n`...), i+1
		}
	}
	return append(append(out, text[plain:]...), '"')
}
