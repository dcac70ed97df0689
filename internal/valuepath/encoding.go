package valuepath

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
)

// Values can be sent to another process with their numbers' types kept. Templates tell them apart: a million prints
// as 1000000 from --set and as 1e+06 from a file.
type Values map[string]any

// GobEncode gives equal values the same bytes. Gob itself cannot send a null.
func (v Values) GobEncode() ([]byte, error) {
	return json.Marshal(MapScalars(Clone(map[string]any(v)), func(value any) any {
		if number, isFloat := value.(float64); isFloat {
			return json.Number(strconv.FormatFloat(number, 'e', -1, 64))
		}
		return value
	}))
}

// GobDecode reads what GobEncode wrote.
func (v *Values) GobDecode(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode((*map[string]any)(v))
	MapScalars(map[string]any(*v), func(value any) any {
		number, isNumber := value.(json.Number)
		if !isNumber {
			return value
		}
		if whole, err := number.Int64(); err == nil && !strings.Contains(string(number), "e") {
			return whole
		}
		float, _ := number.Float64()
		return float
	})
	return err
}

// GobEncode sends the value as Values does.
func (s Setting) GobEncode() ([]byte, error) {
	return Values{"path": []any(s.Path), "value": s.Value}.GobEncode()
}

// GobDecode reads what GobEncode wrote.
func (s *Setting) GobDecode(data []byte) error {
	var fields Values
	err := fields.GobDecode(data)
	s.Path, _ = fields["path"].([]any)
	for i, step := range s.Path {
		if index, inList := step.(int64); inList {
			s.Path[i] = int(index)
		}
	}
	s.Value = fields["value"]
	return err
}

// MapScalars replaces each scalar of a value, in place.
func MapScalars(value any, replace func(any) any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = MapScalars(item, replace)
		}
	case []any:
		for i, item := range value {
			value[i] = MapScalars(item, replace)
		}
	default:
		return replace(value)
	}
	return value
}
