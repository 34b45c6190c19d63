package disk

import (
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// identityOf returns a text that changes when another file takes this one's place, whatever its size and modification time.
func identityOf(name string) (string, error) {
	index, err := inodeOf(name)
	return fmt.Sprint(uint32(index>>32), uint32(index)), err
}

// inodeOf returns the file's index, which serves as one.
func inodeOf(name string) (uint64, error) {
	file, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	var info windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info)
	return uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow), err
}

// canWrite is false, since only a try would tell.
func canWrite(string) bool { return false }

// Windows itself refuses to remove a file that is open.

func markInUse(*os.File) {}

func isInUse(*os.File) bool { return false }
