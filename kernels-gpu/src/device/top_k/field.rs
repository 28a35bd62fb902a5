/// The entries of one level that are still in the running: the members of the groups that won on the level above, and
/// then those that were in no group. Each has a slot, in the order of their columns.
#[derive(Clone, Copy)]
pub(super) struct Field {
    group_log2: u32,
    members: usize,
    first_ungrouped: usize,
    pub len: usize,
}

impl Field {
    /// On a level of `columns` entries, given how many groups won. On the top level none is in a group.
    #[inline(always)]
    pub fn new(columns: usize, is_top: bool, winners: usize, group_log2: u32) -> Self {
        let (members, first_ungrouped) =
            if is_top { (0, 0) } else { (winners << group_log2, columns >> group_log2 << group_log2) };
        Self { group_log2, members, first_ungrouped, len: members + columns - first_ungrouped }
    }

    /// The column of a slot's entry. `winner(i)` is the number of the `i`th group that won.
    #[inline(always)]
    pub fn column(self, slot: usize, winner: impl FnOnce(usize) -> usize) -> usize {
        match slot.checked_sub(self.members) {
            None => winner(slot >> self.group_log2) << self.group_log2 | slot & ((1 << self.group_log2) - 1),
            Some(past) => self.first_ungrouped + past,
        }
    }
}
