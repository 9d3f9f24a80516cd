package output

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// class is how a value is quoted and aligned.
type class int

const (
	null class = iota
	text
	number
	// literal is a boolean, or an array or object already in JSON.
	literal
)

// cell is a value as text.
type cell struct {
	class class
	text  string
}

// TimeLayout is how times are printed. It can be pasted into --since.
const TimeLayout = "2006-01-02T15:04:05.000Z07:00"

// timeLayout suits a ClickHouse type.
func timeLayout(columnType string) string {
	switch {
	case strings.Contains(columnType, "DateTime64(3"), columnType == "":
		return TimeLayout
	case strings.Contains(columnType, "DateTime"):
		return time.RFC3339Nano
	default:
		return time.DateOnly
	}
}

func cellOf(value any, layout string) cell {
	switch v := value.(type) {
	case nil:
		return cell{class: null}
	case string:
		return cell{text, v}
	case *nullableTuple:
		if *v == nil {
			return cell{class: null}
		}
	case time.Time:
		return cell{text, v.Format(layout)}
	case decimal.Decimal:
		return cell{number, v.String()}
	case big.Int:
		return cell{number, v.String()}
	case interface{ Any() any }:
		return cellOf(v.Any(), layout)
	case interface{ NestedMap() map[string]any }:
		return cellOf(v.NestedMap(), layout)
	}
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			return cell{class: null}
		}
		return cellOf(v.Elem().Interface(), layout)
	}
	if stringer, ok := value.(fmt.Stringer); ok {
		return cell{text, stringer.String()}
	}
	return reflectedCell(v, layout)
}

func reflectedCell(v reflect.Value, layout string) cell {
	switch {
	case v.CanInt():
		return cell{number, strconv.FormatInt(v.Int(), 10)}
	case v.CanUint():
		return cell{number, strconv.FormatUint(v.Uint(), 10)}
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return cell{text, fmt.Sprint(v.Float())}
	case v.CanFloat():
		return cell{number, strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())}
	case v.Kind() == reflect.Bool:
		return cell{literal, strconv.FormatBool(v.Bool())}
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = string(cellOf(v.Index(i).Interface(), layout).appendJSON(nil))
		}
		return cell{literal, "[" + strings.Join(items, ",") + "]"}
	case v.Kind() == reflect.Map:
		var pairs []string
		for key, item := range v.Seq2() {
			pair := append(appendJSONString(nil, cellOf(key.Interface(), layout).text), ':')
			pairs = append(pairs, string(cellOf(item.Interface(), layout).appendJSON(pair)))
		}
		slices.Sort(pairs)
		return cell{literal, "{" + strings.Join(pairs, ",") + "}"}
	default:
		return cell{text, fmt.Sprint(v.Interface())}
	}
}

func (c cell) appendJSON(dst []byte) []byte {
	switch c.class {
	case null:
		return append(dst, "null"...)
	case text:
		return appendJSONString(dst, c.text)
	default:
		return append(dst, c.text...)
	}
}

// appendJSONString also escapes what JSON allows but a terminal would act on.
func appendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r >= ' ' && r < 0x7f:
			dst = append(dst, byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case unsafeRune(r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = append(dst, string(r)...)
		}
	}
	return append(dst, '"')
}
