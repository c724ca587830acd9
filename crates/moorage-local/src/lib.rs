//! Resources that exist only in the ledger, and programs run on this machine.
