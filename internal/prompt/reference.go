package prompt

import (
	"encoding/json"
	"strconv"
)

// IssueReference names an issue as an agent wrote it: "#12", "acme/api#7", a URL, or a JSON number.
type IssueReference string

// UnmarshalJSON implements json.Unmarshaler.
func (r *IssueReference) UnmarshalJSON(data []byte) error {
	var number float64
	if json.Unmarshal(data, &number) == nil {
		*r = IssueReference(strconv.FormatFloat(number, 'f', -1, 64))
		return nil
	}
	return json.Unmarshal(data, (*string)(r))
}
