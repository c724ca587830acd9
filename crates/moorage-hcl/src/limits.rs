//! Bounds on input and on work, each far above real use. `docs/language.md` lists them.

use std::cell::Cell;

const MIB: usize = 1 << 20;

/// Bytes in one file.
pub const FILE_SIZE: usize = 4 * MIB;
/// Bytes in all files together.
pub const TOTAL_FILE_SIZE: usize = 64 * MIB;
/// Names in one folder, or under one `fileset` call.
pub const FOLDER_ENTRIES: usize = 100_000;
/// Blocks, brackets and templates inside one another. The parser has the same limit.
pub const SYNTAX_DEPTH: usize = 64;
/// Items in an object literal. The parser compares each key with all before it, so the limit is
/// on the sum of the squares over a file.
pub const OBJECT_ITEMS: usize = 10_000;
/// Modules inside one another.
pub const MODULE_DEPTH: usize = 32;
/// Declarations and references, counting a module once for each `module` block that calls it.
pub const GRAPH_SIZE: usize = 1_000_000;
/// Declarations in a row that each refer to the next.
pub const REFERENCE_CHAIN: usize = 5_000;
/// Repetitions by one `count` or `for_each`.
pub const REPETITIONS: usize = 10_000;
/// Resource, data and module instances together.
pub const INSTANCES: usize = 100_000;
/// Elements from `range`. Terraform has the same limit.
pub const RANGE: usize = 1_024;
/// Combinations from `setproduct`.
pub const PRODUCT: usize = 100_000;
/// A width or precision in `format`, and the spaces of `indent`.
pub const WIDTH: usize = 10_000;
/// Calls of `templatefile` and `templatestring` inside one another.
pub const TEMPLATE_DEPTH: usize = 16;
/// Bits in a number's numerator or denominator.
pub const NUMBER_BITS: u64 = 2_048;
/// Collections inside one another.
pub const VALUE_DEPTH: usize = 100;
/// Bytes in one value: its text, plus `ELEMENT_SIZE` for each element.
pub const VALUE_SIZE: usize = 32 * MIB;
pub const ELEMENT_SIZE: usize = 32;
/// Bytes in a regular expression.
pub const PATTERN_SIZE: usize = 10_000;
/// Steps in one evaluation: one per expression, and more for handling large values.
pub const STEPS: usize = 5_000_000;
/// Steps in one argument, local value or output, so that a runaway loop is refused early.
pub const EXPRESSION_STEPS: usize = 1_000_000;
/// Diagnostics in one report.
pub const DIAGNOSTICS: usize = 200;

/// A limit was passed. Unlike other errors, this one is not caught by `try` or `can`.
#[derive(Debug)]
pub struct Exceeded(pub String);

/// Checks a size before the memory for it is taken.
pub fn check_size(bytes: usize) -> Result<(), Exceeded> {
    if bytes > VALUE_SIZE {
        return Err(Exceeded(format!(
            "a value is larger than the limit of {} MiB",
            VALUE_SIZE / MIB
        )));
    }
    Ok(())
}

pub fn check_depth(depth: usize) -> Result<(), Exceeded> {
    if depth > VALUE_DEPTH {
        return Err(Exceeded(format!("a value is nested deeper than the limit of {VALUE_DEPTH}")));
    }
    Ok(())
}

/// The work done so far in one evaluation.
pub struct Budget {
    steps: Cell<usize>,
    limit: usize,
    /// The count at which the expression under way has had its share.
    share: Cell<usize>,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Budget { steps: Cell::new(0), limit, share: Cell::new(usize::MAX) }
    }

    /// Evaluates one expression. If that passes its share, the whole budget is spent.
    pub fn share<T>(&self, evaluate: impl FnOnce() -> T) -> T {
        let outer = self.share.replace(self.steps.get().saturating_add(EXPRESSION_STEPS));
        let result = evaluate();
        self.share.set(outer);
        result
    }

    pub fn spend(&self, steps: usize) -> Result<(), Exceeded> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > self.share.get() {
            self.steps.set(usize::MAX);
            let message =
                format!("an expression takes more than the limit of {EXPRESSION_STEPS} steps");
            return Err(Exceeded(message));
        }
        if self.is_spent() {
            let limit = self.limit;
            return Err(Exceeded(format!("evaluation takes more than the limit of {limit} steps")));
        }
        Ok(())
    }

    /// Pays for looking through so many bytes of values.
    pub fn read(&self, bytes: usize) -> Result<(), Exceeded> {
        self.spend(bytes / 256)
    }

    /// Pays for making so many bytes of values, which bounds memory too.
    pub fn write(&self, bytes: usize) -> Result<(), Exceeded> {
        check_size(bytes)?;
        self.spend(bytes / 128)
    }

    pub fn is_spent(&self) -> bool {
        self.steps.get() > self.limit
    }
}

/// Runs one level of a recursion, on a new stack segment if this one is nearly full. What is left
/// always has room for a walk over a value or a type, whose depth is limited.
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(MIB, 8 * MIB, level)
}

/// Runs the parser, whose frames are large and which cannot grow the stack by itself.
pub fn with_parser_stack<T>(parse: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(8 * MIB, 16 * MIB, parse)
}
