//! Builds small downstream workspaces with cargo, and checks the kernels or the errors that come out.

mod compile_errors;
mod fixture;
mod keys;
mod manual;
mod same_code;
mod set_up;
