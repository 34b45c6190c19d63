package stores_test

import (
	"log"
	"os"
	"strings"
	"testing"

	"github.com/snakeq/snakeq/test/testenv"
)

func TestMain(m *testing.M) {
	for _, variable := range testenv.RefusingProxy() {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}
