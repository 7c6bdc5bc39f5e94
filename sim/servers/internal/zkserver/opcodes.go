package zkserver

import (
	"cmp"
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/locksim/locksim/internal/trace"
)

// The operations of the client protocol, as in ZooDefs.OpCode.
const (
	opCloseSession         = -11
	opError                = -1 // a failed part of a multi
	opCreate               = 1
	opDelete               = 2
	opExists               = 3
	opGetData              = 4
	opSetData              = 5
	opGetACL               = 6
	opSetACL               = 7
	opGetChildren          = 8
	opSync                 = 9
	opPing                 = 11
	opGetChildren2         = 12
	opCheck                = 13
	opMulti                = 14
	opCreate2              = 15
	opReconfig             = 16
	opCheckWatches         = 17
	opRemoveWatches        = 18
	opCreateContainer      = 19
	opCreateTTL            = 21
	opMultiRead            = 22
	opAuth                 = 100
	opSetWatches           = 101
	opSASL                 = 102
	opGetEphemerals        = 103
	opGetAllChildrenNumber = 104
	opSetWatches2          = 105
	opAddWatch             = 106
	opWhoAmI               = 107
)

// anyVersion makes a change unconditional.
const anyVersion = -1

// eventXid stands in a watch's event where an answer has its request's number.
const eventXid = -1

var operations = map[int32]struct {
	verb string
	kind trace.Kind
}{
	opCloseSession:         {"closeSession", trace.Command},
	opCreate:               {"create", trace.Command},
	opCreate2:              {"create", trace.Command},
	opCreateContainer:      {"create", trace.Command},
	opCreateTTL:            {"create", trace.Command},
	opDelete:               {"delete", trace.Command},
	opSetData:              {"setData", trace.Command},
	opSetACL:               {"setACL", trace.Command},
	opMulti:                {"multi", trace.Command},
	opReconfig:             {"reconfig", trace.Command},
	opExists:               {"exists", trace.Query},
	opGetData:              {"getData", trace.Query},
	opGetACL:               {"getACL", trace.Query},
	opGetChildren:          {"getChildren", trace.Query},
	opGetChildren2:         {"getChildren", trace.Query},
	opGetEphemerals:        {"getEphemerals", trace.Query},
	opGetAllChildrenNumber: {"getAllChildrenNumber", trace.Query},
	opSync:                 {"sync", trace.Query},
	opCheck:                {"check", trace.Query},
	opMultiRead:            {"multiRead", trace.Query},
	opAddWatch:             {"addWatch", trace.Query},
	opCheckWatches:         {"checkWatches", trace.Query},
	opRemoveWatches:        {"removeWatches", trace.Query},
	opSetWatches:           {"setWatches", trace.Query},
	opSetWatches2:          {"setWatches", trace.Query},
	opWhoAmI:               {"whoAmI", trace.Query},
	opPing:                 {"ping", trace.Heartbeat},
	opAuth:                 {"auth", trace.Handshake},
	opSASL:                 {"sasl", trace.Handshake},
}

var createModes = map[int32]string{
	zk.FlagPersistent:                  "",
	zk.FlagEphemeral:                   " ephemeral",
	zk.FlagSequence:                    " sequential",
	zk.FlagEphemeralSequential:         " ephemeral sequential",
	zk.FlagContainer:                   " container",
	zk.FlagTTL:                         "",
	zk.FlagPersistentSequentialWithTTL: " sequential",
}

var eventNames = map[zk.EventType]string{
	zk.EventSession:             "None",
	zk.EventNodeCreated:         "NodeCreated",
	zk.EventNodeDeleted:         "NodeDeleted",
	zk.EventNodeDataChanged:     "NodeDataChanged",
	zk.EventNodeChildrenChanged: "NodeChildrenChanged",
}

// errorNames are those of the subclasses of KeeperException.
var errorNames = map[int32]string{
	0: "ok", -1: "SystemError", -2: "RuntimeInconsistency", -3: "DataInconsistency", -4: "ConnectionLoss",
	-5: "MarshallingError", -6: "Unimplemented", -7: "OperationTimeout", -8: "BadArguments", -12: "UnknownSession",
	-13: "NewConfigNoQuorum", -14: "ReconfigInProgress", -100: "APIError", -101: "NoNode", -102: "NoAuth",
	-103: "BadVersion", -108: "NoChildrenForEphemerals", -110: "NodeExists", -111: "NotEmpty", -112: "SessionExpired",
	-113: "InvalidCallback", -114: "InvalidACL", -115: "AuthFailed", -118: "SessionMoved", -119: "NotReadOnly",
	-120: "EphemeralOnLocalSession", -121: "NoWatcher", -122: "RequestTimeout", -123: "ReconfigDisabled",
	-124: "SessionClosedRequireAuth", -125: "QuotaExceeded", -127: "ThrottledOp",
}

func errorName(code int32) string { return cmp.Or(errorNames[code], fmt.Sprint("error ", code)) }
