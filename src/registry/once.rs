use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use tokio::sync::OnceCell;

/// Work that is done once for each key, however many ask for it at the same time.
pub struct OncePerKey<T>(RefCell<HashMap<String, Rc<OnceCell<T>>>>);

impl<T: Clone> OncePerKey<T> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    pub fn get(&self, key: &str, work: impl Future<Output = T>) -> impl Future<Output = T> {
        // Boxed, because these nest and each level would hold several copies of the one inside it.
        let work = Box::pin(work);
        let cell = self
            .0
            .borrow_mut()
            .entry(key.to_owned())
            .or_default()
            .clone();
        async move { cell.get_or_init(|| work).await.clone() }
    }
}

impl<T: Clone, E> OncePerKey<Result<T, E>> {
    pub fn successes(&self) -> HashMap<String, T> {
        let mut successes = HashMap::new();
        for (key, cell) in self.0.borrow().iter() {
            if let Some(Ok(value)) = cell.get() {
                successes.insert(key.clone(), value.clone());
            }
        }
        successes
    }
}
