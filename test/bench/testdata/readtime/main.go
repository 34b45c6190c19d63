// Command readtime prints how many nanoseconds it takes to read the grids of a file, and
// then a checksum of them. It builds against any release.
package main

import (
	"fmt"
	"hash/crc32"
	"log"
	"os"
	"time"

	"github.com/snakeq/snakeq/grid/gridfile"
)

func main() {
	input, err := gridfile.Open(os.Args[1:], gridfile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	start, sum := time.Now(), uint32(0)
	for rec := range input.All() {
		sum = crc32.Update(sum, crc32.IEEETable, rec.Grid.PBM())
	}
	fmt.Println(time.Since(start).Nanoseconds(), sum)
}
