package com.example.sample;

public final class Account {
    private int balance, peak;
    private volatile int polls;

    /** D8 leaves nothing to gain here, so the method keeps its bytes. */
    public void deposit(int amount) {
        balance += amount;
        if (balance > peak) {
            peak = balance;
        }
    }

    /** The auditor may do anything, so the balance is loaded on both sides of the call. */
    public int audit(Runnable auditor) {
        int before = balance * balance;
        auditor.run();
        return balance * balance - before;
    }

    /** Another thread may write between the two loads. */
    public int polls() {
        return polls + polls;
    }
}
