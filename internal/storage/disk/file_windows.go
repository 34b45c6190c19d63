package disk

import (
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// identityOf returns a text that changes when another file takes this one's place, whatever its size and modification time.
func identityOf(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var info windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info)
	return fmt.Sprint(info.FileIndexHigh, info.FileIndexLow), err
}

// Windows itself refuses to remove a file that is open.

func markInUse(*os.File) {}

func isInUse(*os.File) bool { return false }
