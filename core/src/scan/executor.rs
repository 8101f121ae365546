//! Who does the work. The core starts no thread: a host that has them brings its own executor.

use crate::source::ReadError;

/// Items that are worked out as they are asked for. An error is the last item.
pub type Stream<T> = Box<dyn Iterator<Item = Result<T, ReadError>> + Send>;

/// Applies work to a stream, and keeps its order.
pub trait Executor: Clone + Send + Sync + 'static {
    /// `work` gets an input and a state that it may reuse, one for each thread. It returns an
    /// output, and what is left of the input if it stopped early; that comes next.
    fn map<I, O, S>(
        &self,
        inputs: Stream<I>,
        work: impl Fn(I, &mut S) -> (O, Option<I>) + Send + Sync + 'static,
    ) -> Stream<O>
    where
        I: Send + 'static,
        O: Send + 'static,
        S: Default + Send + 'static;
}

/// Does all the work on the thread that asks for the results.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sequential;

impl Executor for Sequential {
    fn map<I, O, S>(
        &self,
        mut inputs: Stream<I>,
        work: impl Fn(I, &mut S) -> (O, Option<I>) + Send + Sync + 'static,
    ) -> Stream<O>
    where
        I: Send + 'static,
        O: Send + 'static,
        S: Default + Send + 'static,
    {
        let (mut state, mut left) = (S::default(), None);
        Box::new(std::iter::from_fn(move || {
            let input = left.take().map(Ok).or_else(|| inputs.next())?;
            Some(input.map(|input| {
                let (output, rest) = work(input, &mut state);
                left = rest;
                output
            }))
        }))
    }
}
