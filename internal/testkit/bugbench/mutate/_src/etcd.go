package family

import clientv3 "go.etcd.io/etcd/client/v3"

// splitTxn commits check, and then write if check succeeded.
func splitTxn(check, write clientv3.Txn) (*clientv3.TxnResponse, error) {
	reply, err := check.Commit()
	if err != nil || !reply.Succeeded {
		return reply, err
	}
	return write.Commit()
}
