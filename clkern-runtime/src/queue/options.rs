//! The launch options of one handle of a queue.

use std::env;
use std::sync::{Arc, LazyLock, Mutex};

use crate::sync::lock;
use crate::{Error, LaunchReport, Result};

/// Whether the launches through one handle make every check, and where they are reported.
#[derive(Clone)]
pub(crate) struct LaunchOptions {
    pub checks_all: bool,
    pub reports: Option<Arc<Mutex<Vec<LaunchReport>>>>,
}

impl LaunchOptions {
    pub fn from_environment() -> Result<Self> {
        static CHECKS_ALL: LazyLock<Result<bool>> = LazyLock::new(|| {
            match &*env::var_os("CLKERN_CHECK")
                .unwrap_or_default()
                .to_string_lossy()
            {
                "" | "needed" => Ok(false),
                "all" => Ok(true),
                other => Err(Error::Environment {
                    variable: "CLKERN_CHECK",
                    value: other.to_owned(),
                    expected: "`all` or `needed`",
                }),
            }
        });
        Ok(Self {
            checks_all: CHECKS_ALL.clone()?,
            reports: None,
        })
    }

    /// Whether launches make only the checks that they need, and are not reported.
    #[inline]
    pub fn is_default(&self) -> bool {
        !self.checks_all && self.reports.is_none()
    }

    pub fn report(&self, report: impl FnOnce() -> LaunchReport) {
        if let Some(reports) = &self.reports {
            lock(reports).push(report());
        }
    }
}
