package api

import (
	_ "embed"
	"net/http"

	"go.yaml.in/yaml/v3"
)

//go:embed openapi.yaml
var description []byte

// document serves openapi.yaml as JSON, with this server's own path.
func (s *service) document(w http.ResponseWriter, _ request) error {
	var doc map[string]any
	if err := yaml.Unmarshal(description, &doc); err != nil {
		return err
	}
	doc["servers"] = []map[string]string{{"url": s.url("")}}
	return sendJSON(w, http.StatusOK, doc)
}
